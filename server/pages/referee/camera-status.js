// How the camera is doing, in a few words.

const TROUBLES = {
  starting: "Camera starting",
  resized: "Camera changed",
  frozen: "Camera frozen",
  ended: "Video ended",
};

/** The tone is "good", "warn", "bad" or "info". */
export function cameraStatus({ health, calibration }) {
  const error = calibration && `\u00b1${calibration.error_mm.toFixed(1)} mm`;
  if (!health) return calibration ? { tone: "good", text: `Photo ${error}` } : { tone: "info", text: "No camera" };
  if (!health.live && health.state !== "photos") {
    return { tone: health.state === "starting" ? "warn" : "bad", text: TROUBLES[health.state] ?? "Camera lost" };
  }
  if (!calibration) return { tone: "warn", text: "Looking for the marks" };
  return { tone: "good", text: `${health.live ? "Live" : "Photo"} ${error}` };
}
