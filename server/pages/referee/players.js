// Who may join: each role's link and QR code, shutting people out, and the options of fair play.

import { get, post } from "../shared/api.js";
import { attempt, field, note, toast, toggle } from "../shared/controls.js";
import { h, patch } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { sideMark } from "../shared/sides.js";
import { buttons, carefulButton, group, heading, linkButton } from "./parts.js";
import { change } from "./requests.js";

const ROLES = {
  join: ["Join code", "phone", "Scan it, pick a side, and play. No app, no account, no internet."],
  player: [null, null, "For this side's players only: it shows their hidden pieces."],
  spectator: ["Spectators", "eye", "Watch and measure, but change nothing."],
  projector: ["Projector", "projector", "For the device that drives the projector or the TV."],
  camera: ["Camera phone", "camera", "For the phone that hangs over the table."],
  referee: ["Referee", "sliders", "It sees and changes everything. Keep it to yourself."],
};
const OPTIONS = {
  declare_first: ["No measuring before declaring", "Players learn a range by declaring the shot."],
  no_referee: ["No referee", "Every player may run the turn and change any side."],
  players_project: ["Players may use the projector", "From their phones."],
};

export const players = { id: "players", label: "Players", icon: "phone", isDone: (state) => state.playing, mount };

function mount(element, desk) {
  const { live } = desk;
  let links = [];
  let linksFor = null;
  let chosen = "join";

  async function refresh() {
    linksFor = String(live.state.sides);
    const order = Object.keys(ROLES);
    links = ((await attempt(get("/links")))?.links ?? []).sort((a, b) => order.indexOf(a.role) - order.indexOf(b.role));
    desk.redraw();
  }

  async function revoke(link) {
    if (!(await attempt(post("/links/revoke", { id: link.id })))) return;
    // This page's own stream has just been cut. It holds the new key, and starts again with that.
    if (link.role === "referee") return location.reload();
    toast("The old link no longer works. This is the new one.", "good");
    refresh();
  }

  const titleOf = (link) => link.side ?? ROLES[link.role][0];
  const markOf = (link) => (link.side ? sideMark(live.state.sides, link.side) : icon(ROLES[link.role][1]));

  function poster(link) {
    const local = /^https?:\/\/(127\.|localhost|\[::1\])/.test(link.url);
    // The newer clipboard exists only over HTTPS.
    const copy = ({ currentTarget: button }) => {
      button.closest(".poster").querySelector("input").select();
      if (document.execCommand("copy")) toast("Copied.");
    };
    return h(
      ".poster",
      { key: link.url },
      h("img.qr", { src: link.qr, alt: `QR code: ${titleOf(link)}` }),
      h(
        ".stack",
        h("h2.row", link.side && markOf(link), link.role === "join" ? "Scan to join" : titleOf(link)),
        h("p.lead", ROLES[link.role][2]),
        local
          ? note(
              "warn",
              "This address works only on this computer. Join a Wi-Fi network, and start Tablesight again without --host.",
            )
          : h("p.muted", "Phones must be on the same Wi-Fi as this computer."),
        h("input", { type: "text", readonly: true, "aria-label": "Link", value: link.url }),
        buttons(
          h("button", { onclick: copy }, "Copy"),
          link.role !== "referee" && linkButton("forward", "Open here", link.url),
          carefulButton("Revoke", "Shut its holders out?", () => revoke(link)),
        ),
      ),
    );
  }

  function linkRow(link) {
    const onclick = () => {
      chosen = link.id;
      desk.redraw();
    };
    return h(
      "button.option",
      { "aria-pressed": link.id === chosen, onclick },
      markOf(link),
      h("span.grow.clipped", titleOf(link)),
    );
  }

  function optionRow([key, [label, help]]) {
    return field(
      label,
      help,
      toggle(label, live.state.options[key], (value) => change("options", { values: { [key]: value } })),
    );
  }

  return {
    enter() {
      chosen = "join";
      refresh();
    },
    draw() {
      if (linksFor !== String(live.state.sides)) refresh();
      const link = links.find(({ id }) => id === chosen) ?? links[0];
      desk.cover(link && poster(link));
      patch(
        element,
        heading("The players", "Each link is a key. Without one, a stranger sees nothing."),
        group("Links", h(".options", links.map(linkRow))),
        group("Fair play", h("div", Object.entries(OPTIONS).map(optionRow))),
      );
    },
  };
}
