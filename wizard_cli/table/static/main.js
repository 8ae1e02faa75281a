// Starts the page, as a seat at a game or as the replay of a record, and connects its buttons.

import { loadRules, showAdvice, showLastTrick, showOptions, showRating, showRules, showSheet } from "./dialogs.js";
import { $ } from "./dom.js";
import { draw } from "./draw.js";
import { askForAnother, loadRating } from "./ending.js";
import { followAddress, openFilm, seek, showResult, showReview, step, stepRound, stepTrick } from "./film.js";
import "./keys.js";
import { follow } from "./live.js";
import { IS_RECORD, state } from "./state.js";
import { askForHint } from "./turn.js";

const BUTTONS = {
  hint: askForHint,
  "show-advice": showAdvice,
  "show-rating": showRating,
  "show-sheet": showSheet,
  "show-last": showLastTrick,
  "show-rules": showRules,
  "show-options": showOptions,
  "show-review": showReview,
  "back-to-review": showReview,
  "show-replay": async () => (await openFilm()) && seek(0),
  "show-result": showResult,
  again: askForAnother,
  back: () => step(-1),
  forward: () => step(1),
  "trick-back": () => stepTrick(-1),
  "trick-forward": () => stepTrick(1),
  "round-back": () => stepRound(-1),
  "round-forward": () => stepRound(1),
};
addEventListener("click", (tap) => state.scene && BUTTONS[tap.target.id]?.());
$("slider").oninput = () => step(0);

// The cards' notes come with the rules. If those fail to load, the next news brings another try.
const loadNotes = () => state.rules || loadRules().then(draw, () => {});

await loadNotes(); // A card that was tapped before its note had arrived would go unexplained.
addEventListener("hashchange", followAddress);
if (IS_RECORD) {
  followAddress();
} else {
  follow(() => {
    loadNotes();
    loadRating();
    if (!state.film) followAddress();
  });
}
