"use strict";
const part = (id) => document.getElementById(id);
const body = document.body;
const offline = { key: "offline", headline: body.dataset.headline, line: body.dataset.line, count: "", countdown: "" };
const FORGET_MS = 15000, RECONNECT_MS = 1000, SILENCE_MS = 2000;
const MAX_DIGITS = 20, MAX_PIN_DIGITS = 12, ROOMY_DIGITS = 12, ROOMY_PIN_DIGITS = 6;
let socket, shown = offline, typed = "", forget, silence;

function write(element, text) {
  if (element.textContent !== text) element.textContent = text; // or a screen reader says it again
}

function type(text) {
  typed = text;
  write(part("typed"), "•".repeat(text.length)); // what is typed as a number may be a PIN, from habit
  part("typed").classList.toggle("long", text.length > (shown.secret ? ROOMY_PIN_DIGITS : ROOMY_DIGITS));
  clearTimeout(forget);
  if (text && !shown.secret) forget = setTimeout(type, FORGET_MS, "");
}

function show(view) {
  // A number or a PIN is kept for as long as the keypad goes on taking the same.
  const keep = view.keypad && shown.keypad && view.secret === shown.secret;
  shown = view;
  if (!keep) type("");
  body.dataset.key = view.key;
  body.classList.toggle("light", Boolean(view.light));
  body.classList.toggle("keypad", Boolean(view.keypad));
  body.classList.toggle("choice", Boolean(view.choice));
  part("choice").hidden = !view.choice;
  part("keypad").hidden = !view.keypad;
  part("cancel").hidden = part("countdown").hidden = !view.secret;
  for (const name of ["headline", "line", "count", "countdown"]) write(part(name), view[name]);
  part("reach").hidden = typeof view.reach !== "number";
  part("reach").value = view.reach ?? 0;
  part("icon").firstElementChild.setAttribute("href", `#${view.key}`);
}

function showPicture(address) {
  URL.revokeObjectURL(part("preview").src);
  part("preview").src = address;
}

function goOffline() {
  show(offline);
  showPicture("data:,");
}

// The service may have started again in another language since this page was loaded.
function translate({ code, words, offline: [headline, line] }) {
  document.documentElement.lang = code;
  Object.assign(offline, { headline, line });
  part("preview").alt = words.camera;
  for (const key of document.querySelectorAll("[data-word]")) write(key, words[key.dataset.word]);
}

function press(key) {
  if (!shown.keypad) return;
  if (key === "Enter") {
    if (typed) socket.send(shown.secret ? `pin ${typed}` : typed);
    type("");
  } else if (key === "Escape") {
    if (shown.secret) socket.send("cancel");
    type("");
  } else if (key === "Backspace") type(typed.slice(0, -1));
  else if (/^[0-9]$/.test(key) && typed.length < (shown.secret ? MAX_PIN_DIGITS : MAX_DIGITS)) type(typed + key);
}

function connect() {
  socket = new WebSocket(`ws://${location.host}/live`);
  socket.onmessage = ({ data }) => {
    if (typeof data !== "string") return showPicture(URL.createObjectURL(data));
    const view = JSON.parse(data);
    translate(view.wording);
    show(view);
    // A service that hangs keeps its socket open. One that works repeats its view.
    clearTimeout(silence);
    silence = setTimeout(goOffline, SILENCE_MS);
  };
  socket.onclose = () => {
    goOffline();
    setTimeout(connect, RECONNECT_MS);
  };
}

// The oval is drawn on the picture's shorter side, whatever the camera's shape.
part("preview").addEventListener("load", ({ target: { naturalWidth, naturalHeight } }) => {
  const unit = 100 / Math.min(naturalWidth, naturalHeight), width = naturalWidth * unit, height = naturalHeight * unit;
  part("guide").setAttribute("viewBox", `${50 - width / 2} ${50 - height / 2} ${width} ${height}`);
});
part("keypad").addEventListener("click", ({ target }) => target.matches("button") && press(target.value));
part("choice").addEventListener("click", ({ target }) => target.matches("button") && socket.send(target.value));
addEventListener("keydown", (event) => {
  if (event.key === "Enter") event.preventDefault(); // or the key that was touched last is pressed again
  press(event.key);
});
addEventListener("contextmenu", (event) => event.preventDefault());
goOffline();
connect();
