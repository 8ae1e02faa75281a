// Follows the server's scenes at a pace that one can watch, and sends this seat's moves.

import { spoken } from "./cards.js";
import { $, dialog, draw, make, sheet, trick } from "./draw.js";
import "./keys.js";

const BASE = location.pathname;
const PAUSES = { turn: 650, trick: 1400, round: 2800, end: 0 }; // milliseconds at normal pace
const RETRY = 1000, SILENCE = 25000, DOUBLE_CLICK = 400;

const queue = [];
let table = { names: [] }, scene = null, showing = false, film = null, poll = null, movedAt = -Infinity;

const sleep = (time) => new Promise((wake) => setTimeout(wake, time));
const pace = () => localStorage.getItem("wizard-pace") ?? "1";

async function ask(path, body, signal) {
  const json = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`${BASE}/${path}`, { ...json, signal }).catch(() => {
    throw new Error(`No connection to the table. ${path.startsWith("news") ? "Trying again…" : "Please try again."}`);
  });
  const answer = response.status === 204 ? {} : await response.json();
  if (!response.ok) throw new Error(answer.detail ?? `The table answered ${response.status}.`);
  return answer;
}

function warn(text) {
  $("alert").textContent = text;
  $("alert").hidden = !text;
}

function show(next) {
  const same = next === scene, focused = document.activeElement.dataset.action;
  if (!same) $("advice").replaceChildren();
  scene = next;
  const live = !film && !queue.length;
  draw(scene, table.names, live && play);
  if (same && focused) document.querySelector(`[data-action="${focused}"]`)?.focus();
  $("hint").hidden = !live || !scene.legal.length;
  $("ending").hidden = BASE.startsWith("/record") || !(film || scene.moment === "end");
  $("show-review").hidden = !table.reviews;
  $("show-replay").hidden = Boolean(film);
  document.body.dataset.step = scene.step ?? "";
}

// Asks for news until the page closes. A waiting request is cut short when the connection may have
// died unnoticed, and before a move, as browsers allow only six connections to one host.
async function follow() {
  for (let after = null, lost = false; ;) {
    poll = new AbortController();
    const timer = setTimeout(() => poll.abort("silent"), SILENCE);
    try {
      const query = after === null ? "" : `?after=${after}&wait=${!lost}`;
      const { scenes, ...rest } = await ask(`news${query}`, null, poll.signal);
      const renamed = `${rest.names}` !== `${table.names}`;
      [table, lost] = [rest, false];
      warn(table.trouble);
      queue.push(...scenes);
      after = scenes.at(-1)?.step ?? after;
      if (scenes.length) present();
      else if (renamed) show(scene);
    } catch (error) {
      if (poll.signal.reason !== "again") {
        warn(error.message);
        lost = true;
        await sleep(RETRY);
      }
    }
    clearTimeout(timer);
  }
}

function send(path, body) {
  const sent = ask(path, body, AbortSignal.timeout(SILENCE));
  poll.abort("again");
  return sent;
}

async function present() {
  if (showing) return;
  showing = true;
  while (queue.length && !film) {
    show(queue.shift());
    if (scene.said && !scene.legal.length) await sleep(PAUSES[scene.moment] * pace());
  }
  showing = false;
}

async function play(action, click) {
  // The second half of a double click would land on the next decision's buttons.
  if (click.detail && click.timeStamp - movedAt < DOUBLE_CLICK * Math.sign(pace())) return;
  movedAt = click.timeStamp;
  const asked = scene;
  show({ ...scene, legal: [], to_act: null });
  const waiting = scene;
  try {
    await send("move", { step: asked.step, action });
  } catch (error) {
    warn(error.message);
    if (scene === waiting) show(asked);
  }
}

async function hint() {
  const asked = scene;
  $("advice").replaceChildren(make("p", "", "Thinking…"));
  const { lines, note } = await ask("hint").catch((error) => ({ lines: [], note: error.message }));
  if (scene !== asked) return;
  const items = lines.map(([action, worth]) => make("li", "", make("b", "", spoken(action)), ` ${worth}`));
  $("advice").replaceChildren(make("ul", "", items), make("small", "", note));
  for (const move of document.querySelectorAll("[data-action]")) {
    move.classList.toggle("advised", move.dataset.action === lines[0]?.[0]);
  }
}

async function review() {
  const title = "Your costliest decisions";
  dialog(title, make("p", "", "Playing each of your decisions out. This takes up to a minute…"));
  const { lines, note } = await ask("review").catch((error) => ({ lines: [], note: error.message }));
  if (!$("dialog").open || $("dialog-title").textContent !== title) return;
  const items = lines.map((line) => {
    const button = make("button", "", "Show");
    const isIt = (s) => s.round === line.round && s.decision === line.decision && s.to_act === s.seat;
    button.onclick = async () => {
      $("dialog").close();
      if (await openFilm()) seek(film.findIndex(isIt));
    };
    return make("li", "", make("span", "", line.text), button);
  });
  dialog(title, make("ol", "review", items), make("small", "", note));
}

async function openFilm() {
  if (film) return true;
  try {
    const { scenes, ...rest } = await ask("replay");
    [film, table] = [scenes, { ...table, ...rest }];
  } catch (error) {
    warn(error.message);
    return false;
  }
  $("slider").max = film.length - 1;
  $("stepper").hidden = false;
  seek(0);
  return true;
}

function seek(index) {
  $("slider").value = index; // the slider keeps it within the game
  show(film[$("slider").value]);
}

function seekRound(by) {
  const start = film.findIndex((other) => other.round === scene.round);
  const round = scene.round + (by < 0 && Number($("slider").value) > start ? 0 : by);
  const index = film.findIndex((other) => other.round >= round);
  seek(index < 0 ? film.length : index);
}

function options() {
  dialog("Options", $("options").content.cloneNode(true), make("small", "", `You are playing ${table.title}.`));
  $("pace").value = pace();
  $("pace").onchange = () => localStorage.setItem("wizard-pace", $("pace").value);
  const form = $("rename");
  form.hidden = BASE.startsWith("/record");
  form.player.value = table.names[scene.seat];
  form.onsubmit = (event) => {
    event.preventDefault();
    send("name", { name: form.player.value }).catch((error) => warn(error.message));
    $("dialog").close();
  };
}

const clicks = {
  hint,
  "show-sheet": () => dialog("Scores", sheet(scene, table.names)),
  "show-last": () => dialog("Last trick", scene.last
    ? make("div", "row", trick(scene.last, table.names, scene.seat)) : "No trick is complete in this round."),
  "show-options": options,
  "show-review": review,
  "show-replay": openFilm,
  back: () => seek(Number($("slider").value) - 1),
  forward: () => seek(Number($("slider").value) + 1),
  "round-back": () => seekRound(-1),
  "round-forward": () => seekRound(1),
};
for (const [id, act] of Object.entries(clicks)) $(id).onclick = () => scene && act();
$("slider").oninput = () => seek($("slider").value);

if (BASE.startsWith("/record")) openFilm();
else follow();
addEventListener("online", () => poll?.abort("again"));
document.addEventListener("visibilitychange", () => poll?.abort("again"));
