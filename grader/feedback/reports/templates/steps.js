// Turns each list of steps into one that shows a step at a time, beside the student's code.
function addSteppers(root) {
  const listing = root.querySelector(".listing");
  for (const run of listing ? root.querySelectorAll(".run") : []) {
    const steps = [...run.querySelectorAll(".step")];
    const [back, next] = run.querySelectorAll("button");
    const slider = run.querySelector("input");
    const boards = run.querySelector(".boards");
    const code = listing.cloneNode(true);
    code.querySelectorAll("[id]").forEach((line) => line.removeAttribute("id"));
    run.querySelector(".stage").prepend(code);

    const show = (index) => {
      slider.value = index;
      steps.forEach((step, at) => (step.hidden = at !== index));
      back.setAttribute("aria-disabled", index === 0);
      next.setAttribute("aria-disabled", index === steps.length - 1);
      const latest = new Map();
      for (const step of steps.slice(0, index + 1)) {
        for (const board of step.querySelectorAll("[data-name]")) latest.set(board.dataset.name, board);
      }
      boards.replaceChildren(...[...latest.values()].map((board) => board.cloneNode(true)));
      code.querySelector(".current")?.classList.remove("current");
      const line = code.querySelectorAll(".line")[steps[index].dataset.line - 1];
      line?.classList.add("current");
      if (line) code.scrollTop = line.offsetTop - code.clientHeight / 2;
    };
    const move = (by) => show(Math.max(0, Math.min(steps.length - 1, slider.valueAsNumber + by)));
    back.addEventListener("click", () => move(-1));
    next.addEventListener("click", () => move(1));
    slider.addEventListener("input", () => move(0));
    run.classList.add("live");
    run.open = true;
    show(0);
  }
}
