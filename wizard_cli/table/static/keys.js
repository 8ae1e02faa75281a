// Keyboard play. Keys move the focus among the legal moves, and Enter makes one.

import { $ } from "./dom.js";
import { state } from "./state.js";
import { takeBack } from "./turn.js";

const BUTTONS = { h: "hint", l: "show-last", s: "show-sheet", o: "show-options", "?": "show-rules" };
const STEPS = { ArrowLeft: "back", ArrowRight: "forward", ArrowUp: "round-back", ArrowDown: "round-forward" };
const SHIFTED_STEPS = { ArrowLeft: "trick-back", ArrowRight: "trick-forward" };
const DIGIT_GAP = 800; // milliseconds within which two digits make one number

let digits = "", typedAt = 0;

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || $("dialog").open) return;
  const key = event.key, steps = event.shiftKey ? SHIFTED_STEPS : STEPS;
  const button = $(BUTTONS[key.toLowerCase()] ?? (!$("stepper").hidden && steps[key]));
  if (button && !button.hidden) button.click();
  else if (key === "Backspace" && state.draft.length) takeBack();
  else if (!focusMove(key, event.timeStamp)) return;
  event.preventDefault();
});

function focusMove(key, now) {
  const moves = [...document.querySelectorAll("[data-action]:enabled")];
  const at = moves.indexOf(document.activeElement);
  const onwards = [...moves.slice(at + 1), ...moves.slice(0, at + 1)];
  const find = (pattern, among = onwards) => among.find((move) => pattern.test(move.dataset.action));
  let target;
  if (key === "ArrowRight") target = onwards[0];
  else if (key === "ArrowLeft") target = moves.at(Math.max(at, 0) - 1);
  else if (/^[rygbvwj]$/i.test(key)) target = find(new RegExp(`(^| )${key.toUpperCase()}`));
  else if (/^\d$/.test(key)) {
    digits = (now - typedAt < DIGIT_GAP ? digits : "") + key;
    typedAt = now;
    const ending = (number) => find(new RegExp(`\\D${number}$`), [moves[at] ?? [], onwards].flat());
    target = ending(digits) ?? ending(key);
  }
  target?.focus();
  return Boolean(target);
}
