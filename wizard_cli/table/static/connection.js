// Requests to the server, and the line that says what went wrong with them.

import { $ } from "./dom.js";

const SILENCE = 25000; // milliseconds; the server answers a request for news within 20 seconds
const REFUSAL_SHOWN = 6000;

let poll = null, trouble = "", refusal = "", refusalTimer;

// The answer to a request. Whatever goes wrong, the error's message is fit to show.
export async function ask(path, body, signal) {
  const json = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`${location.pathname}/${path}`, { ...json, signal }).catch(() => {
    throw new Error(`No connection to the table. ${path.startsWith("news") ? "Trying again…" : "Please try again."}`);
  });
  // A proxy may answer with a page of its own, and a lost connection with half of the JSON.
  const answer = response.status === 204 ? {} : await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  if (typeof answer?.detail === "string") throw new Error(answer.detail);
  throw new Error(`The table could not answer${response.ok ? "" : ` (error ${response.status})`}. Please try again.`);
}

// Waits for news. Gives null if `restartPoll` has cut the wait short.
export async function askForNews(query) {
  const mine = (poll = new AbortController());
  const timer = setTimeout(() => mine.abort("silent"), SILENCE);
  try {
    return await ask(`news${query}`, null, mine.signal);
  } catch (error) {
    if (mine.signal.reason === "again") return null;
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

const restartPoll = () => poll?.abort("again");

// The wait for news is restarted first, as browsers allow only six connections to one host.
export function send(path, body) {
  showRefusal("");
  const sent = ask(path, body, AbortSignal.timeout(SILENCE));
  restartPoll();
  return sent;
}

// Trouble, such as a lost connection, stays up until it is over.
export function showTrouble(text) {
  trouble = text;
  drawAlert();
}

// A refusal goes at the next request, at a tap, or after a while.
export function showRefusal(text) {
  refusal = text;
  clearTimeout(refusalTimer);
  if (text) refusalTimer = setTimeout(showRefusal, REFUSAL_SHOWN, "");
  drawAlert();
}

function drawAlert() {
  $("alert").textContent = trouble || refusal;
  $("alert").hidden = !trouble && !refusal;
}

$("alert").onclick = () => showRefusal("");
// In both cases the connection may have died unnoticed.
addEventListener("online", restartPoll);
document.addEventListener("visibilitychange", restartPoll);
