// Sends each form in the background, so that a refusal or an expired sign-in loses nothing that was typed or chosen.
// The server answers with one of: `next`, an address to go to, with any file to `download` there;
// `html`, for the form's answer box; `problem`; `csrf`.
const FOLLOW_MS = 400, REFRESH_MS = 2000;
const again = document.getElementById("again");
let waiting = null; // the form and button that wait for a new sign-in

async function ask(address, body) {
  try {
    const response = await fetch(address, { method: body ? "POST" : "GET", body, headers: { accept: "application/json" } });
    const isJson = response.headers.get("content-type") === "application/json";
    return isJson ? await response.json() : { problem: await response.text() };
  } catch {
    return { problem: "The door does not answer. Check what was saved before you try again." };
  }
}

function say(place, problem) {
  place.querySelector(":scope > [role=alert]")?.remove();
  if (!problem) return;
  const alert = Object.assign(document.createElement("p"), { className: "problem", role: "alert", textContent: problem });
  place.prepend(alert);
  alert.scrollIntoView({ block: "nearest" });
}

// Leaves the keyboard's focus where it was.
function fill(box, html) {
  if (box.shown === html) return;
  const focused = box.contains(document.activeElement) ? document.activeElement : null;
  box.innerHTML = box.shown = html;
  if (focused) ([...box.querySelectorAll("a, button")].find((each) => each.isEqualNode(focused)) ?? box).focus();
}

function tooManyFiles(form) {
  for (const { files, dataset: { most, megabytes } } of form.querySelectorAll("[data-megabytes]")) {
    const bytes = [...files].reduce((sum, file) => sum + file.size, 0);
    if (files.length > most || bytes > megabytes * 2 ** 20) return `Choose at most ${most} files, of ${megabytes} MB in all.`;
  }
}

// A browser sends no file that was saved again after it was chosen, and fails as if the network had.
async function changedFile(form) {
  for (const input of form.querySelectorAll("[type=file]")) {
    for (const file of input.files) {
      try {
        await file.slice(0, 1).arrayBuffer();
      } catch {
        input.value = "";
        return `${file.name} has changed since it was chosen. Choose it again.`;
      }
    }
  }
}

async function send(form, button) {
  if (form.ariaBusy === "true") return;
  form.ariaBusy = "true";
  const problem = tooManyFiles(form) ?? (await changedFile(form));
  const answer = problem ? { problem } : await ask(form.getAttribute("action"), new FormData(form, button));
  if (answer.download) sessionStorage.download = answer.download;
  if (answer.next) return location.assign(answer.next); // and it stays busy
  form.ariaBusy = "false";
  if (answer.signIn) {
    waiting = [form, button];
    return again.showModal();
  }
  if (answer.csrf) {
    for (const field of document.querySelectorAll("[name=csrf]")) field.value = answer.csrf;
    form.reset();
    say(form, null);
    again.close();
    return send(...waiting);
  }
  show(form, answer);
  if (answer.html) form.querySelector(".answer").focus();
}

function show(form, answer) {
  const box = form.querySelector(".answer");
  if (answer.html !== undefined) fill(box, answer.html);
  say(form, answer.problem);
  clearTimeout(form.following);
  const follow = box?.querySelector("[data-follow]");
  if (!follow) return;
  form.following = setTimeout(async () => {
    const next = await ask(follow.dataset.follow);
    if (follow.isConnected) show(form, next);
  }, FOLLOW_MS);
}

addEventListener("submit", (event) => {
  const { target: form, submitter: button } = event;
  if (form.method !== "post" || button?.formMethod === "dialog") return;
  event.preventDefault();
  if (!button?.dataset.confirm || confirm(button.dataset.confirm)) send(form, button);
});

addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  if (button.id === "menu") button.ariaExpanded = button.ariaExpanded !== "true";
  else if (event.detail > 1) event.preventDefault(); // a double click's second half may land on the next page
  else if (button.dataset.fill) button.form.elements[button.dataset.fill].value = button.value;
});

// What was shown for other files or another name no longer holds.
addEventListener("input", ({ target }) => {
  if (target.closest(".answer")) return;
  for (const stale of target.form?.querySelectorAll("[data-until-changed]") ?? []) {
    stale.closest(".answer").shown = null;
    stale.remove();
  }
});

// Enter in such a field presses the button that it names, or none: a badge reader ends with Enter.
addEventListener("keydown", (event) => {
  const { enter } = event.target.dataset;
  if (event.key !== "Enter" || enter === undefined) return;
  event.preventDefault();
  document.getElementById(enter)?.click();
});

addEventListener("pagehide", () => {
  for (const button of document.querySelectorAll("[data-on-leaving]")) {
    const body = new FormData(button.form, button);
    body.delete("photos");
    navigator.sendBeacon(button.form.getAttribute("action"), body);
  }
});

addEventListener("pageshow", (event) => event.persisted && location.reload());

if (sessionStorage.download) {
  const address = sessionStorage.download;
  delete sessionStorage.download;
  addEventListener("load", () => setTimeout(() => location.assign(address)));
}

const current = document.getElementById("current");
while (current) {
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
  if (document.hidden) continue;
  const answer = await ask("/admin/current");
  if (answer.signIn) location.reload();
  else if (answer.html) fill(current, answer.html);
  else {
    fill(current, "");
    say(current, "The door does not answer, so nothing is known of it now.");
  }
}
