"use strict";
addEventListener("submit", (event) => {
  const form = event.target, progress = document.getElementById("progress");
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return event.preventDefault();
  if (form.id !== "enrol") return;
  const files = [...form.elements.photos.files];
  if (files.length > form.dataset.photos || files.reduce((sum, file) => sum + file.size, 0) > form.dataset.megabytes * 2 ** 20) {
    progress.textContent = `Choose at most ${form.dataset.photos} photos, of ${form.dataset.megabytes} MB in all.`;
    return event.preventDefault();
  }
  if (event.submitter.value !== "camera") return;
  progress.textContent = "Look at the door's camera.";
  setInterval(async () => {
    const answer = await fetch("/admin/enrol/progress", { redirect: "error" });
    progress.textContent = (await answer.text()) || progress.textContent;
  }, 400);
});

// A badge reader ends with Enter, which must not start the camera.
document.querySelector("#enrol [name=badge]")?.addEventListener("keydown", (event) => {
  if (event.key === "Enter") event.preventDefault();
});
