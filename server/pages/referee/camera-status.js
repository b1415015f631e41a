// How the camera is doing, in a few words.

const TROUBLES = {
  starting: "Camera starting",
  resized: "Camera changed",
  frozen: "Camera frozen",
  ended: "Video ended",
};

/** The tone is "good", "warn", "bad" or "info". */
export function cameraStatus(camera) {
  const { health, calibration } = camera;
  if (!health) return calibration ? measuring("Photo", camera) : { tone: "info", text: "No camera" };
  if (!health.live && health.state !== "photos") {
    return { tone: health.state === "starting" ? "warn" : "bad", text: TROUBLES[health.state] ?? "Camera lost" };
  }
  if (!calibration) return { tone: "warn", text: "Looking for the marks" };
  return measuring(health.live ? "Live" : "Photo", camera);
}

function measuring(source, { calibration, size_doubt: sizeDoubt, refusal }) {
  if (refusal) return { tone: "warn", text: `${source} refused` };
  if (sizeDoubt) return { tone: "warn", text: `${source}, size in doubt` };
  return { tone: "good", text: `${source} \u00b1${calibration.error_mm.toFixed(1)} mm` };
}
