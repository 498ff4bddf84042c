// Lays out a slide by trial: the figures get as much room as the words can spare, and the words
// then grow into what is left. Words that do not fit shrink, so that none is lost.
const COLUMNS = [800, 740, 680, 620, 560, 500, 440, 380]; // widths for words beside a figure
const LEAST_FIGURE = 200; // pixels of height

function naturalSize(picture) {
  const box = picture.viewBox?.baseVal;
  return box ? [box.width, box.height] : [picture.naturalWidth || 300, picture.naturalHeight || 150];
}

function layOut(body) {
  const words = body.querySelector(".words");
  const pictures = [...body.querySelectorAll(".figures > img, .rl-player > :is(img, svg)")];
  for (const picture of pictures) {
    const [width, height] = naturalSize(picture);
    picture.closest(".figures > *").style.cssText = `--width: ${width}; --height: ${height}`;
  }

  // Returns the scale of the smallest figure, or 0 if the words do not fit.
  function attempt({ column, piled, wrapped, zoom }) {
    for (const [name, on] of Object.entries({ beside: column, piled, wrapped }))
      body.classList.toggle(name, Boolean(on));
    body.style.cssText = `--column: ${column}px; --zoom: ${zoom}`;
    const spare = pictures.length && !column ? LEAST_FIGURE : 0;
    if (words && words.offsetHeight > body.clientHeight - spare) return 0;
    if (words && [words, ...words.querySelectorAll("pre, blockquote")].some(spills)) return 0;
    return Math.min(100, ...pictures.map(scale));
  }

  const columns = words && pictures.length ? [0, ...COLUMNS] : [0];
  const piles = pictures.length > 1 ? [false, true] : [false];
  const shapes = columns.flatMap((column) => piles.map((piled) => ({ column, piled })));
  let [best, most] = [null, 0];
  function consider(text) {
    for (const layout of shapes.map((shape) => ({ ...shape, ...text }))) {
      const size = attempt(layout);
      if (size > 1.01 * most) [best, most] = [layout, size];
    }
  }
  consider({ zoom: 1, wrapped: false });
  for (let zoom = 1; !best && zoom > 0.1; zoom *= 0.93) consider({ zoom, wrapped: true });
  if (!best) return;
  const zooms = pictures.length ? [1.3, 1.2, 1.1] : [1.4, 1.3, 1.2, 1.1];
  const grows = (zoom) => attempt({ ...best, zoom }) >= 0.999 * most;
  if (!words || best.wrapped || !zooms.some(grows)) attempt(best);
}

function spills(part) {
  return part.scrollWidth > part.clientWidth + 1;
}

function scale(picture) {
  const [width, height] = naturalSize(picture);
  return Math.min(picture.clientWidth / width, picture.clientHeight / height);
}

// Runs before reveal.js starts. Paper needs every slide laid out, whether it was shown or not.
async function layOutAll() {
  await Promise.allSettled([...document.images].map((image) => image.decode()));
  for (const slide of document.querySelectorAll(".slides > section")) {
    slide.style.display = "block";
    layOut(slide.querySelector(".body"));
    slide.style.display = "";
  }
}
