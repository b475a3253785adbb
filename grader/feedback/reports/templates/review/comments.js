// Comments on lines. The selection runs from `anchor` to `cursor`, within one file or cell.
// Both are indexes among all lines, so they outlast the replacing of the code by a fresh copy.
function addLineComments(code, form) {
  const fields = form.elements;
  const fieldset = form.querySelector("fieldset");
  const allLines = () => [...code.querySelectorAll(".line")];
  let [anchor, cursor] = [-1, -1];
  // The cells of the comment that is being changed.
  let was = {};
  let isSending = false;

  const selected = () => allLines().slice(Math.min(anchor, cursor), Math.max(anchor, cursor) + 1);

  function inWords() {
    const lines = selected();
    const [first, last] = [lines[0], lines.at(-1)].map((line) => line.dataset.number);
    const { section } = lines[0].parentNode.dataset;
    return (first === last ? `line ${first}` : `lines ${first}-${last}`) + (section && ` of ${section}`);
  }

  function paint() {
    for (const line of code.querySelectorAll(".selected")) line.classList.remove("selected");
    if (cursor < 0) return;
    for (const line of selected()) line.classList.add("selected");
    element("selection").textContent = `${was.on_lines ? "Change the comment" : "Comment"} on ${inWords()}`;
    fieldset.hidden = false;
  }

  function select(index, extend) {
    const lines = allLines();
    let next = Math.max(0, Math.min(lines.length - 1, index));
    if (!extend || anchor < 0) anchor = next;
    while (lines[next].parentNode !== lines[anchor].parentNode) next += Math.sign(anchor - next);
    cursor = next;
    paint();
    lines[cursor].scrollIntoView({ block: "nearest" });
  }

  function fill({ comment, item, points }) {
    fields.comment.value = comment;
    fields.rubric_item.value = item;
    fields.points.value = points.replace(/^[-\u2212\u2013]/, "");
  }

  function close() {
    was = {};
    form.reset();
    delete form.dataset.refused;
    paint();
    code.focus();
  }

  async function send(before, cells) {
    if (isSending) return false;
    isSending = true;
    const { student, version } = form.dataset;
    await saving;
    edits++;
    const { error } = await ask("/comment", { student, version, was: before, cells });
    edits++;
    isSending = false;
    if (error) refuse(form, error);
    else say(form, cells.on_lines ? "Saved" : "Removed", true);
    return !error;
  }

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const off = fields.points.value.trim().replace(/^[-\u2212\u2013]/, "");
    const cells = { item: fields.rubric_item.value, points: off && `-${off}`, comment: fields.comment.value, on_lines: inWords() };
    if (!(await send(was, cells))) return;
    close();
    follow();
  });
  form.addEventListener("input", ({ target }) => {
    if (target.id === "earlier" && target.value) fill(JSON.parse(target.value));
    delete form.dataset.refused;
    say(form, "", true);
  });
  form.addEventListener("keydown", (event) => {
    if (event.key === "Escape") close();
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.target.matches("button")) return;
    event.preventDefault();
    form.requestSubmit();
  });

  code.addEventListener("keydown", (event) => {
    if (event.target !== code || event.altKey || event.ctrlKey || event.metaKey) return;
    const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -15, PageDown: 15, Home: -Infinity, End: Infinity };
    if (event.key in steps) select(cursor + steps[event.key], event.shiftKey);
    else if (event.key === "Enter" && cursor >= 0) fields.comment.focus();
    else return;
    event.preventDefault();
  });
  const lineAt = (event) => allLines().indexOf(event.target.closest(".line"));
  code.addEventListener("mousedown", (event) => {
    if (event.button === 0 && lineAt(event) >= 0) select(lineAt(event), event.shiftKey);
  });
  code.addEventListener("mouseover", (event) => {
    if (event.buttons === 1 && lineAt(event) >= 0) select(lineAt(event), true);
  });

  addEventListener("keydown", (event) => {
    if (!event.altKey || event.ctrlKey || event.code !== "KeyL") return;
    event.preventDefault();
    code.focus();
    if (cursor < 0) select(0);
  });
  addEventListener("click", async ({ target }) => {
    const comment = target.closest(".comment");
    if (target.matches("#cancel-comment")) {
      close();
    } else if (target.matches(".change-comment")) {
      const { first, last } = JSON.parse(comment.dataset.place);
      const start = allLines().indexOf(comment.parentNode.querySelector(".line")) - 1;
      was = JSON.parse(comment.dataset.cells);
      fill({ ...was, item: comment.dataset.item });
      say(form, "", true);
      select(start + first);
      select(start + last, true);
      fields.comment.focus();
    } else if (target.matches(".remove-comment") && (await send(JSON.parse(comment.dataset.cells), {}))) {
      code.focus();
      follow();
    }
  });
  new MutationObserver(paint).observe(code, { childList: true });
}

if (element("code")) addLineComments(element("code"), element("line-comment"));
