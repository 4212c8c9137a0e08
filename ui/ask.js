// Runs in the screen under the question box, after screen.js, whose `send` and `uploadFile` it calls.

const TYPED_QUESTION = "typed-question";

// The names of the files on their way to the server, by an id for each press of Attach files.
const uploadsUnderWay = new Map();
let isAskWaiting = false;
let hasRestored = false;

function questionBox() {
  return document.querySelector("#question-box :is(textarea, input)");
}

function drawnData() {
  return element.querySelector("[data-account]")?.dataset;
}

// Ask waits for the uploads, since a question must not be answered without its file.

function chooseAttachments() {
  const input = document.createElement("input");
  input.type = "file";
  input.multiple = true;
  input.onchange = () => attach(Array.from(input.files));
  input.click();
}

async function attach(chosenFiles) {
  const id = Math.random().toString(36).slice(2);
  uploadsUnderWay.set(id, chosenFiles.map((file) => file.name));
  showProgress();
  try {
    const files = await Promise.all(chosenFiles.map(uploadFile));
    send({ do: "attach", value: id, files });
  } catch {
    endUpload(id, false);
    send({ do: "upload_failed" });
  }
}

function endUpload(id, wasKept) {
  uploadsUnderWay.delete(id);
  if (!wasKept) isAskWaiting = false;
  if (isAskWaiting && !uploadsUnderWay.size) {
    isAskWaiting = false;
    send({ do: "ask" });
  }
  showProgress();
}

// Two clicks can overtake each other on the server. So an upload has ended only once the server says so.
function endSettledUploads() {
  const outcomes = JSON.parse(drawnData()?.uploads ?? "{}");
  for (const id of uploadsUnderWay.keys()) {
    if (id in outcomes) endUpload(id, outcomes[id]);
  }
}

function showProgress() {
  const line = element.querySelector("[data-progress]");
  if (!line) return;
  const names = Array.from(uploadsUnderWay.values()).flat().join(", ");
  const waiting = isAskWaiting ? " Your question is sent when that is done." : "";
  line.textContent = names ? `Uploading ${names}…${waiting}` : "";
}

function takeOverClick(event) {
  const action = event.target.closest("[data-do]")?.dataset.do;
  if (action === "attach") {
    event.stopPropagation();
    if (event.detail <= 1) chooseAttachments();
  } else if (action === "ask" && uploadsUnderWay.size) {
    event.stopPropagation();
    isAskWaiting = true;
    showProgress();
  }
}

// Gradio reloads the page when a lost connection is back, so the browser tab keeps what was typed.

function keepTypedQuestion() {
  if (!hasRestored) return;
  const typed = { account: drawnData()?.account, text: questionBox()?.value ?? "" };
  sessionStorage.setItem(TYPED_QUESTION, JSON.stringify(typed));
}

function restoreTypedQuestion() {
  const box = questionBox();
  if (hasRestored || !box || !drawnData()) return;
  hasRestored = true;
  const typed = JSON.parse(sessionStorage.getItem(TYPED_QUESTION));
  if (typed?.text && typed.account === drawnData().account && !box.value) {
    box.value = typed.text;
    box.dispatchEvent(new Event("input", { bubbles: true })); // or Gradio would not know of it
  }
  sessionStorage.removeItem(TYPED_QUESTION);
}

function afterDrawingComposer() {
  endSettledUploads();
  showProgress();
  restoreTypedQuestion();
}

element.addEventListener("click", takeOverClick, { capture: true });
window.addEventListener("pagehide", keepTypedQuestion);
document.addEventListener("visibilitychange", keepTypedQuestion); // a phone may drop a tab with no `pagehide`
watch("value", afterDrawingComposer);
afterDrawingComposer();
