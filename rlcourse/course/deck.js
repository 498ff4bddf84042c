// Read by MathJax, which loads next. The slides start once the maths has its final size.
window.MathJax = {
  tex: { inlineMath: [["$", "$"]], processEscapes: true },
  svg: { fontCache: "local" }, // the speaker's window cannot see a shared one
  options: { enableMenu: false, enableAssistiveMml: false, ignoreHtmlClass: "rl-player" },
  startup: {
    pageReady: () =>
      MathJax.startup.defaultPageReady().then(layOutAll).then(() =>
        Reveal.initialize({
          width: 1280,
          height: 720,
          margin: 0,
          center: false,
          controls: false,
          hash: true,
          slideNumber: "c/t",
          transition: "none",
          scrollActivationWidth: null,
          plugins: [RevealNotes],
        }),
      ),
  },
};
