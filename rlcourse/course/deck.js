const TOUCH = matchMedia("(pointer: coarse)").matches && window === top;
const PHONE = TOUCH && Math.min(screen.width, screen.height) < 600;

const players = (root) => [...root.querySelectorAll(".rl-player")].flatMap((v) => v.player ?? []);

// Each step of a view is an empty fragment of its slide. So whatever moves the deck moves the
// view, and reveal.js keeps the speaker's window and the projector on the same step.
function addSteps(slide) {
  const steps = Math.max(0, ...players(slide).map((player) => player.last));
  slide.insertAdjacentHTML("beforeend", '<span class="fragment"></span>'.repeat(steps));
  for (const bar of slide.querySelectorAll(".rl-player > div")) {
    bar.dataset.preventSwipe = "";
    bar.onkeydown = null; // the deck's keys step the view
  }
}

function showStep() {
  const slide = Reveal.getCurrentSlide();
  const step = slide.querySelectorAll(".fragment.visible").length;
  for (const player of players(slide)) player.show(step);
}

// A focused control must not take the deck's keys, except that Space and Enter press a button.
function routeKey(event) {
  if (!event.target.closest?.(".rl-player") || ["Tab", "Shift"].includes(event.key)) return;
  if (event.target.matches("button") && [" ", "Enter"].includes(event.key)) event.stopPropagation();
  else event.target.blur();
}

document.querySelectorAll(".slides > section").forEach(addSteps);
addEventListener("keydown", routeKey, true);
addEventListener("rl-step", ({ detail: step }) => Reveal.navigateFragment(step - 1));
Reveal.on("slidechanged", () => players(document).forEach((player) => player.stop()));
for (const name of ["ready", "slidechanged", "fragmentshown", "fragmenthidden"])
  Reveal.on(name, showStep);

// A view's first frame is an empty table, so paper gets its last.
addEventListener("beforeprint", () => players(document).forEach((one) => one.show(one.last)));
addEventListener("afterprint", showStep);

// The speaker's window closes with its deck. Left open, it would steer the next one.
let speaker = null;
addEventListener("message", ({ source, data }) => {
  if (window === top && String(data).includes('"reveal-notes"')) speaker = source;
});
addEventListener("pagehide", () => speaker?.close());

async function present() {
  await layOutAll();
  document.documentElement.classList.toggle("phone", PHONE);
  const turn = (by) => () => Reveal.slide(Math.max(0, Reveal.getIndices().h + by), 0, -1);
  await Reveal.initialize({
    width: 1280,
    height: 720,
    margin: 0,
    center: false,
    controls: TOUCH,
    controlsTutorial: false,
    disableLayout: PHONE,
    touch: !PHONE, // there, a swipe scrolls the slide or its code
    hash: true,
    keyboard: { 38: turn(-1), 40: turn(1) }, // Up and Down pass over the steps of a view
    slideNumber: "c/t",
    transition: "none",
    scrollActivationWidth: null,
    plugins: [RevealNotes],
  });
}

// Read by MathJax, which loads next. The slides start once the maths has its final size.
window.MathJax = {
  tex: { inlineMath: [["$", "$"]], processEscapes: true },
  svg: { fontCache: "local" }, // the speaker's window cannot see a shared one
  options: { enableMenu: false, enableAssistiveMml: false, ignoreHtmlClass: "rl-player" },
  startup: { pageReady: () => MathJax.startup.defaultPageReady().then(present) },
};
