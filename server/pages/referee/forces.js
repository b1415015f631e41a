// The forces: added from a squad of the book, by typing, or from a file, and laid out as an order of battle.

import { choice, dropDown, field, fileButton, stepper, toast } from "../shared/controls.js";
import { h, patch } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { sideClass, sideMark } from "../shared/sides.js";
import { count, namesOf } from "../shared/words.js";
import { keepButtons } from "./keeping.js";
import { bySideAndUnit, draftBox, form, group, heading } from "./parts.js";
import { PieceEditor, vehicleChoices, weaponsField } from "./piece-editor.js";
import { edit, sendFile } from "./requests.js";

const NEW_SIDES = ["Blue", "Red", "Yellow", "Purple"];

export const forces = {
  id: "forces",
  label: "Forces",
  icon: "flag",
  usesSetup: true,
  isDone: (state) => state.sides.length > 1,
  mount,
};

function mount(element, desk) {
  const { live } = desk;
  const draft = {
    side: live.state.sides[0] ?? NEW_SIDES[0],
    way: null,
    name: "",
    unit: "",
    count: 1,
    weapons: [],
    vehicle: null,
  };
  let editor = null;

  const set = (key) => (value) => {
    draft[key] = value;
    desk.redraw();
  };
  const open = (names, whole) => {
    editor = names && new PieceEditor(desk, names, whole, () => open(null));
    element.scrollTop = 0;
    desk.redraw();
  };
  const added = (answer) =>
    answer && !answer.notes.length && toast(`Added ${count(answer.added.length, "piece")}.`, "good");
  const side = () => draft.side.trim();

  function sideGroup() {
    const { sides } = live.state;
    const fresh = NEW_SIDES.find((name) => !sides.includes(name)) ?? "";
    const choices = [
      ...sides.map((name) => [name, [sideMark(sides, name), name]]),
      [null, [icon("plus"), "Another side"]],
    ];
    const isNew = !sides.includes(draft.side);
    return group(
      "For which side",
      sides.length > 0 &&
        choice("Side", choices, isNew ? null : draft.side, (name) => set("side")(name ?? fresh), "chips wrapped"),
      isNew && draftBox("Name of the side", draft, "side", { placeholder: "Name of the side" }),
    );
  }

  function squads() {
    const row = ([squad, { label, members }]) => {
      const roles = members.map((member) => (member.count > 1 ? `${member.count} \u00d7 ${member.role}` : member.role));
      const onclick = async () => added(await edit("squad", { squad, side: side() }));
      return h("button.item", { onclick }, h(".grow", label, h("small", roles.join(", "))), icon("plus"));
    };
    return h(".list", Object.entries(live.ruleset.squads).map(row));
  }

  function typing() {
    const submit = async () => {
      const { unit, weapons, vehicle } = draft;
      const name = draft.name.trim() || live.ruleset.vehicles[vehicle]?.name || "Soldier";
      const values = { name, side: side(), unit, weapons, ...(vehicle && { vehicle }) };
      added(await edit("pieces", { values, count: draft.count ?? 1 }));
    };
    const vehicles = vehicleChoices(live.ruleset);
    return form(
      submit,
      h(
        "div",
        field("Name", null, draftBox("Name", draft, "name", { placeholder: "Rifleman" })),
        field("Unit", null, draftBox("Unit", draft, "unit", { placeholder: "1st squad" })),
        field(
          "How many",
          null,
          stepper("How many", draft.count, set("count"), { minimum: 1, maximum: 200, whole: true }),
        ),
        vehicles.length > 1 && field("Vehicle", null, dropDown("Vehicle", vehicles, draft.vehicle, set("vehicle"))),
        weaponsField(live.ruleset, draft.weapons, set("weapons")),
      ),
      h("button.strong", icon("plus"), "Add"),
    );
  }

  function files() {
    const take = async (file) => added(await sendFile("force", file, { side: side() }));
    const row = (saved) =>
      h(
        "button.item",
        { onclick: async () => added(await edit("force", { saved })) },
        h(".grow", saved.replace(/\.toml$/, "")),
        icon("plus"),
      );
    const cells = (tag, ...texts) =>
      h(
        "tr",
        texts.map((text) => h(tag, text)),
      );
    const weapon = Object.values(live.ruleset.weapons)[0]?.name;
    const { forces: saved } = desk.setup.saved;
    return [
      h("p.muted", "A spreadsheet or CSV file with a row for each piece, or a force saved before."),
      h(
        "table.sample",
        cells("th", "Name", "Unit", "Weapons", "Count"),
        cells("td", "Private", "1st squad", weapon, "8"),
      ),
      fileButton("open", "Choose a roster", take, { accept: ".csv,.tsv,.txt,.xlsx,.toml" }),
      saved.length > 0 && group("Saved forces", h(".list", saved.map(row))),
    ];
  }

  function adding() {
    const ways = [
      Object.keys(live.ruleset.squads).length > 0 && [squads, "A squad"],
      [typing, "Type them in"],
      [files, "From a file"],
    ].filter(Boolean);
    const [way] = ways.find(([candidate]) => candidate === draft.way) ?? ways[0];
    return [
      heading("The forces", "Every piece gets its tag number by itself."),
      sideGroup(),
      choice("How to add", ways, way, set("way"), "tabs"),
      way(),
    ];
  }

  function sideCard([name, units]) {
    const { sides } = live.state;
    const pieces = units.flatMap(([, members]) => members);
    const title = (text, members, whole, ...more) =>
      h(
        "button.quiet.roster-title",
        { class: whole, title: `Edit this ${whole}`, onclick: () => open(namesOf(members), whole) },
        ...more,
        h("span.grow.clipped", text),
        h("small", members.length),
      );
    const row = (piece) => {
      const arms =
        live.ruleset.vehicles[piece.vehicle]?.name ??
        piece.weapons.map((id) => live.ruleset.weapons[id]?.name).join(", ");
      const attributes = {
        "aria-pressed": editor?.holds(piece.name) ?? false,
        onclick: () => open([piece.name], "piece"),
      };
      return h(
        "button.roster-row",
        attributes,
        h("span.tag-number", piece.tag ?? "\u2013"),
        h("b.clipped", piece.name),
        h("small.clipped", arms || "Unarmed"),
      );
    };
    return h(
      ".card.roster",
      { class: sideClass(sides, name) },
      title(name ?? "No side", pieces, "side", sideMark(sides, name)),
      units.map(([unit, members]) => h(".unit", title(unit ?? "No unit", members, "unit"), members.map(row))),
      name && keepButtons(desk, name),
    );
  }

  function orderOfBattle() {
    const { pieces } = live.state;
    if (pieces.length) return h(".rosters", bySideAndUnit(pieces).map(sideCard));
    return h(".empty", icon("flag"), h("h2", "Nobody here yet"), h("p.muted", "Name a side, and add its first squad."));
  }

  return {
    leave() {
      editor = null;
    },
    draw() {
      desk.cover(orderOfBattle());
      patch(element, editor ? editor.panel() : adding());
    },
  };
}
