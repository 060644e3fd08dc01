"use strict";
const part = (id) => document.getElementById(id);
const body = document.body;
const offline = { key: "offline", headline: body.dataset.headline, line: body.dataset.line, count: "" };
const FORGET_MS = 15000, RECONNECT_MS = 1000, MAX_DIGITS = 20;
let socket, typed = "", forget;

function type(text) {
  typed = text;
  part("typed").textContent = body.dataset.key === "pin" ? "•".repeat(text.length) : text;
  clearTimeout(forget);
  if (text) forget = setTimeout(type, FORGET_MS, "");
}

function show(view) {
  // A number begun while the last denial is still on show is kept. Half a PIN never is.
  const keep = view.key === "idle" && body.dataset.key !== "pin";
  body.dataset.key = view.key;
  body.classList.toggle("light", Boolean(view.light));
  body.classList.toggle("keypad", Boolean(view.keypad));
  part("keypad").hidden = !view.keypad;
  for (const name of ["headline", "line", "count"]) part(name).textContent = view[name];
  part("icon").firstElementChild.setAttribute("href", `/static/icons.svg#${view.key}`);
  type(keep ? typed : "");
}

function press(key) {
  if (part("keypad").hidden) return;
  if (key === "Enter") {
    if (typed) socket.send(typed);
    type("");
  } else if (key === "Backspace") type(typed.slice(0, -1));
  else if (/^[0-9]$/.test(key) && typed.length < MAX_DIGITS) type(typed + key);
}

function connect() {
  socket = new WebSocket(`ws://${location.host}/live`);
  socket.onmessage = ({ data }) => {
    if (typeof data === "string") return show(JSON.parse(data));
    URL.revokeObjectURL(part("preview").src);
    part("preview").src = URL.createObjectURL(data);
  };
  socket.onclose = () => {
    show(offline);
    setTimeout(connect, RECONNECT_MS);
  };
}

part("keypad").addEventListener("click", ({ target }) => target.matches("button") && press(target.value));
addEventListener("keydown", (event) => {
  if (event.key === "Enter") event.preventDefault(); // or the key that was touched last is pressed again
  press(event.key);
});
addEventListener("contextmenu", (event) => event.preventDefault());
show(offline);
connect();
