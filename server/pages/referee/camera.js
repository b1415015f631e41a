// Choosing a camera, hanging it, and seeing that it has found the marks.

import { get, post, url } from "../shared/api.js";
import { attempt, choice, field, note, toggle } from "../shared/controls.js";
import { h, patch } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { paper } from "../shared/paper.js";
import { isCovered } from "../shared/sightings.js";
import { marksSketch, rigSketch } from "../shared/sketches.js";
import { age, percent } from "../shared/words.js";
import { buttons, draftBox, form, group, heading, lengthBox, linkButton } from "./parts.js";
import { setting } from "./requests.js";

const WAYS = [
  ["none", "Photos"],
  ["usb", "USB"],
  ["phone", "Phone"],
  ["other", "Network"],
];

const NO_WEBCAM =
  "No USB camera was found. Plug one in. On a Mac, run tablesight cameras once, so that it asks for access.";

export const camera = {
  id: "camera",
  label: "Camera",
  icon: "camera",
  usesSetup: true,
  isDone: (state) => Boolean(state.camera.calibration),
  mount,
};

function mount(element, desk) {
  const draft = { address: "" };
  let [way, webcams, phoneLink, report] = [null, null, null, null];

  async function use(source) {
    report = null;
    return attempt(post("/setup/camera", { source }));
  }

  async function chooseWay(chosen) {
    [way, webcams, phoneLink] = [chosen, null, null];
    desk.redraw();
    if (way === "usb") webcams = (await attempt(get("/setup/cameras")))?.cameras ?? [];
    // Merely looking must not switch off a camera that is working.
    else if (way === "phone") await (desk.live.state.camera.name ? findPhoneLink() : usePhone());
    desk.redraw();
  }

  async function usePhone() {
    if (await use("phone")) await findPhoneLink();
    desk.redraw();
  }

  async function findPhoneLink() {
    phoneLink = (await attempt(get("/links")))?.links.find((link) => link.role === "camera") ?? null;
    return phoneLink;
  }

  async function check() {
    report = "waiting";
    desk.redraw();
    report = await attempt(get("/setup/camera/check"));
    desk.redraw();
  }

  function wayDetails() {
    const { name } = desk.live.state.camera;
    switch (way ?? (name ? null : "none")) {
      case "none":
        return [
          h("p.muted", "No rig: when pieces have moved, anyone presses Update table and takes a photo by hand."),
          name && h("button", { onclick: () => use(null) }, "Stop using the camera"),
        ];
      case "usb": {
        if (!webcams) return h("p.muted", "Looking for cameras\u2026");
        const button = ({ source, name }) => h("button.option", { onclick: () => use(source) }, icon("camera"), name);
        const again = h("button", { onclick: () => chooseWay("usb") }, "Look again");
        return [webcams.length ? h(".options", webcams.map(button)) : h("p.muted", NO_WEBCAM), again];
      }
      case "phone": {
        if (!phoneLink) return h("button", { onclick: usePhone }, "Use a phone as the camera");
        const steps =
          "Scan this with the phone that will hang over the table. It warns once about the certificate: go on to the page.";
        return h(
          ".row.top",
          h("img.qr", { src: phoneLink.qr, alt: "QR code for the camera phone" }),
          h("p.muted.grow", steps),
        );
      }
      case "other":
        return form(
          () => use(draft.address),
          h("p.muted", "A camera's rtsp:// or http:// address, or a video or a folder of photos on this computer."),
          h(
            ".row",
            draftBox("Camera address", draft, "address", { class: "grow", maxlength: 2000, required: true }),
            h("button", "Use it"),
          ),
        );
      default:
        return null;
    }
  }

  function sourceGroup() {
    const { name, health, demo } = desk.live.state.camera;
    if (demo) {
      const play = (playing) => attempt(post("/camera/demo", { playing }));
      const help = "Switch it off to move the pieces yourself: drag one on the map.";
      return group(
        "A simulated camera",
        field("The skirmish plays itself", help, toggle("The skirmish plays itself", demo.playing, play)),
      );
    }
    return group(
      "Camera",
      choice("Kind of camera", WAYS, way ?? (name ? null : "none"), chooseWay),
      wayDetails(),
      health && note(health.live || health.state === "photos" ? "good" : "warn", health.message, " ", health.advice),
    );
  }

  function checkGroup() {
    const button = h(
      "button",
      { onclick: check, disabled: report === "waiting" },
      report === "waiting" ? "Looking\u2026" : "Check this camera",
    );
    return group(
      "Will it do?",
      report && report !== "waiting" && reportOf(report, desk.live.state.camera.warnings),
      button,
    );
  }

  return {
    enter() {
      if (!desk.live.state.camera.name) return;
      findPhoneLink().then((link) => {
        if (link) way = "phone";
        desk.redraw();
      });
    },
    draw() {
      const { state } = desk.live;
      if (state.camera.picture) desk.showCamera(true);
      else desk.cover(advice(desk));
      patch(
        element,
        heading("The camera", desk.mode === "setup" && "Lay the marks round the table, and watch them turn green."),
        sourceGroup(),
        marksGroup(desk),
        unseenGroup(desk.live),
        state.camera.name && heightGroup(desk),
        state.camera.calibration && checkGroup(),
      );
    },
  };
}

function marksGroup({ live: { state } }) {
  const { calibration, marks_seen: seen, refusal, warnings } = state.camera;
  const words = calibration
    ? [`\u00b1${calibration.error_mm.toFixed(1)} mm`, "anywhere on the table"]
    : ["Not found yet", "5 to 8 are optional"];
  return group(
    "Marks",
    marksSketch(state.width_mm, state.depth_mm, seen, words),
    refusal && note("warn", refusal),
    warnings.map((warning) => note("warn", warning)),
    !calibration && linkButton("print", "Print the marks", url("/measure/marks.pdf", { paper: paper() })),
  );
}

function unseenGroup(live) {
  const { camera } = live.state;
  const covered = Object.entries(camera.unseen).filter(([name]) => isCovered(camera, name));
  if (!covered.length || !camera.health?.live) return null;
  const pill = ([name, seen]) => h("span.pill.warn", seen.since_s ? `${name}, ${age(live.nowS - seen.since_s)}` : name);
  return group("Not in view", buttons(covered.map(pill)));
}

function heightGroup({ setup }) {
  const help = "Roughly. It puts right whatever stands on hills and roofs.";
  return group(
    "Height",
    field(
      "Lens above the table",
      help,
      lengthBox("Camera height", setup.game.camera?.height, setting("camera_height"), "cm", "cm"),
    ),
  );
}

function reportOf(report, alreadySaid) {
  const fact = (label, value) => h(".fact", h("b", value), h("small", label));
  const advice = report.advice.filter((text) => !alreadySaid.includes(text));
  return [
    h(
      ".facts",
      fact("smallest tag", `${report.smallest_tag_mm} mm`),
      fact("tags read", report.tags_read),
      fact("picture", report.size_px.join("\u00d7")),
      fact("px a module", report.px_per_module[0].toFixed(2)),
      fact("blur", `${report.blur_px.toFixed(1)} px`),
      fact("glare", percent(report.glare_share)),
    ),
    advice.length
      ? advice.map((text) => note("warn", text))
      : note("good", "Sharp enough for these tags, with no glare to speak of."),
  ];
}

function advice({ live: { state }, setup }) {
  const inches = state.display_unit === "in";
  const rough = (mm) => (inches ? `${Math.ceil(mm / 25.4 - 1e-6)} in` : `${Math.ceil(mm / 10 - 1e-6)} cm`);
  const row = (plan) => h("tr", h("th", plan.camera), h("td", rough(plan.height_mm)), h("td", `${plan.tag_mm} mm`));
  return h(
    ".advice",
    rigSketch(rough(Math.max(state.width_mm, state.depth_mm)), rough(setup.plans[0].height_mm)),
    h(
      ".stack",
      h("h2", "Where to hang it"),
      h(
        "p.muted",
        "Over the middle, looking down, with the long side of its picture along the table. Soft, even light is best.",
      ),
      h("table", h("tr", h("th", "Camera"), h("th", "Lowest height"), h("th", "Smallest tag")), setup.plans.map(row)),
      h("small", "Estimates for an ordinary lens in focus. Once the marks are found, your own camera is measured."),
    ),
  );
}
