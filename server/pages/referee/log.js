// The battle so far: notes and overrides, the log, the report and the replay, and carrying on another evening.

import { pageUrl, url } from "../shared/api.js";
import { choice, dropDown, field, toggle } from "../shared/controls.js";
import { h, patch } from "../shared/dom.js";
import { mountLog } from "../shared/history.js";
import { anotherBattle, keepButtons } from "./keeping.js";
import { buttons, downloadButton, draftBox, form, group, heading, linkButton } from "./parts.js";
import { change } from "./requests.js";

export const log = { id: "log", label: "Log", icon: "log", mount };

function mount(element, desk) {
  const { live } = desk;
  const draft = { view: "log", text: "", secret: false, what: "", now: "", reader: null };
  const [above, entries] = [h(".stack"), h(".stack")];
  element.append(above, entries);
  mountLog(entries, live);

  const set = (key) => (value) => {
    draft[key] = value;
    desk.redraw();
  };
  const sent = (kind, keys) => async (sentForm) => {
    if (!(await change(kind, keys()))) return;
    Object.assign(draft, { text: "", what: "", now: "", view: "log" });
    sentForm.reset();
    desk.redraw();
  };

  const noting = () =>
    form(
      sent("note", () => ({ text: draft.text, secret: draft.secret })),
      h(
        ".row",
        draftBox("Note", draft, "text", {
          class: "grow",
          placeholder: "A note for the log",
          maxlength: 2000,
          required: true,
        }),
        h("button", "Add"),
      ),
      field("For your eyes only", null, toggle("For your eyes only", draft.secret, set("secret"))),
    );

  const overriding = () =>
    form(
      sent("override", () => ({ what: draft.what, now: draft.now })),
      h(
        "p.muted",
        "Your word beats the engine's. To change the odds of a shot, tap one of its modifiers under Play. Record any other ruling here.",
      ),
      draftBox("The question", draft, "what", {
        placeholder: "Does the hedge block the tank?",
        maxlength: 2000,
        required: true,
      }),
      draftBox("Your ruling", draft, "now", { placeholder: "No: it drives through", maxlength: 2000, required: true }),
      h("button.strong", "Record the ruling"),
    );

  function afterwards() {
    const readers = [
      [null, "Everything"],
      ...live.state.sides.map((side) => [side, `What ${side} knew`]),
      ["", "Nothing hidden"],
    ];
    const report = (ending) => url(`/report.${ending}`, { side: draft.reader });
    return [
      group(
        "The report",
        field("Showing", null, dropDown("Report showing", readers, draft.reader, set("reader"))),
        buttons(
          downloadButton("Web page", report("html")),
          downloadButton("CSV", report("csv")),
          downloadButton("JSON", report("jsonl")),
        ),
        linkButton("play", "Watch the replay", pageUrl("replay"), { class: "strong" }),
      ),
      group(
        "Another evening",
        h(
          "p.muted",
          "The battle is saved as it happens. Start Tablesight the same way, and it carries on. Then the map shows where every model goes.",
        ),
        buttons(
          h("button", { onclick: () => change("set_up_again") }, "Set up again"),
          downloadButton("The battle's file", url("/battle")),
        ),
      ),
      anotherBattle(desk),
      group("The game as it stands", keepButtons(desk)),
    ];
  }

  return {
    draw() {
      const views = {
        log: ["Log", noting],
        override: ["Override", overriding],
        afterwards: ["Report and replay", afterwards],
      };
      const tabs = Object.entries(views).map(([id, [label]]) => [id, label]);
      patch(
        above,
        heading("The battle"),
        choice("Part", tabs, draft.view, set("view"), "tabs"),
        h(".stack", { key: draft.view }, views[draft.view][1]()),
      );
      entries.hidden = draft.view === "afterwards";
    },
  };
}
