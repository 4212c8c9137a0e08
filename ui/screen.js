// Runs in each screen (wiring.py). Gradio supplies `element`, `trigger`, `upload` and `watch`.

// Whether the user has opened or closed each <details data-fold>. A redraw must not undo that.
const folds = new Map();

// `click` has the button's `data-` attributes, and becomes a Click on the server.
function send(click) {
  trigger("click", { click });
}

async function uploadFile(file) {
  const uploaded = await upload(file);
  return { name: file.name, path: uploaded.path };
}

function chooseFilesAndSend(click) {
  const input = document.createElement("input");
  input.type = "file";
  input.multiple = click.upload === "many";
  input.onchange = async () => {
    try {
      const files = await Promise.all(Array.from(input.files, uploadFile));
      send({ ...click, files });
    } catch {
      send({ do: "upload_failed" });
    }
  };
  input.click();
}

function rememberFold(event) {
  const details = event.target.closest("summary")?.parentElement;
  if (details) folds.set(details.dataset.fold, !details.open); // it toggles only after this event
}

function pressButton(event) {
  const button = event.target.closest("[data-do]");
  if (!button || button.ariaDisabled) return;
  if (event.detail > 1) return; // by a double click's second half, another button may have taken this one's place
  const click = { ...button.dataset };
  if (click.confirm && !confirm(click.confirm)) return;

  if (click.upload) {
    chooseFilesAndSend(click);
  } else {
    send(click);
  }
  if (click.focus) focusWhenShown(click.focus);
  if (click.show) {
    document.getElementById(click.show)?.scrollIntoView({ behavior: "smooth", block: "nearest" });
  }
}

// The field is under Set-up, which the server has yet to unfold.
function focusWhenShown(id, triesLeft = 50) {
  const input = document.querySelector(`#${id} input`);
  if (input?.offsetParent) {
    input.focus();
  } else if (triesLeft) {
    setTimeout(focusWhenShown, 100, id, triesLeft - 1);
  }
}

// A restart wipes a Space's disk, so only the browser can tell the new server what was there (card/losses.py).
function rememberRuns({ user, server, glimpse }) {
  const key = `gaia-agent-glimpse-${user}`;
  const before = JSON.parse(localStorage.getItem(key));
  localStorage.setItem(key, JSON.stringify({ server, glimpse }));
  if (before && before.server !== server) trigger("submit", { glimpse: before.glimpse });
}

// A redraw can take away the button that has the focus, or make another of it, as Stop becomes Start over.
let focused = null;
function rememberFocus(event) {
  focused = { control: event.target, action: event.target.dataset.do };
}

function keepFocus() {
  if (!focused) return;
  const { control, action } = focused;
  if (control.isConnected && control.dataset.do === action) return;
  focused = null;
  if (![document.body, control].includes(document.activeElement)) return; // the user has moved on
  control.blur(); // or focusing it again would not be remembered
  placeToGoOn()?.focus({ preventScroll: true });
}

// That is Ask's box, or else what matters most in this screen, or else in this tab.
function placeToGoOn() {
  const tab = element.closest("[role=tabpanel]") ?? element;
  return (
    tab.querySelector("#question-box :is(textarea, input)") ??
    element.querySelector(".main, .detail") ??
    tab.querySelector(".screen :is(.main, .link)")
  );
}

function afterDrawing() {
  keepFocus();
  for (const details of element.querySelectorAll("[data-fold]")) {
    details.open = folds.get(details.dataset.fold) ?? details.open;
  }
  const glimpse = element.querySelector("[data-glimpse]");
  if (glimpse) rememberRuns(glimpse.dataset);
}

element.addEventListener("focusin", rememberFocus);
element.addEventListener("click", rememberFold);
element.addEventListener("click", pressButton);
watch("value", afterDrawing);
afterDrawing();
