// Beside each exercise, what this browser has kept of it. site/writing.js stores that.
function fill() {
  for (const cell of document.querySelectorAll("[data-name]")) {
    const key = `grade code ${cell.dataset.name} ${new URL("./", location).pathname}`;
    cell.textContent = localStorage.getItem(`${key} score`) ?? (localStorage.getItem(key) === null ? "not started" : "not checked");
  }
}
addEventListener("pageshow", fill);
addEventListener("storage", fill);
fill();
