// The phone's camera and screen.

const FOCUS_MS = 2000; // for autofocus to find the table before it is locked
const JPEG_QUALITY = 0.9;
// Wishes, not demands: a demand that cannot be met fails, and iOS answers `advanced` ones with 640 x 480.
const LARGEST = { width: { ideal: 3840 }, height: { ideal: 2160 }, frameRate: { ideal: 15 } };

const REFUSALS = {
  NotAllowedError: "The camera is not allowed. Allow it in the browser's settings for this site, then press Start.",
  NotFoundError: "This device has no camera.",
  NotReadableError: "The camera is busy. Close the other app that uses it, then press Start.",
};

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** The rear camera, or the one named. Throws an Error whose message is for the user. */
export async function openCamera(deviceId) {
  const which = deviceId ? { deviceId: { ideal: deviceId } } : { facingMode: { ideal: "environment" } };
  try {
    return await navigator.mediaDevices.getUserMedia({ audio: false, video: { ...LARGEST, ...which } });
  } catch (error) {
    throw new Error(REFUSALS[error.name] ?? `The camera could not be started (${error.name}). Press Start again.`);
  }
}

export function closeCamera(stream) {
  for (const track of stream.getTracks()) track.stop();
}

export async function listCameras() {
  const devices = await navigator.mediaDevices.enumerateDevices();
  return devices.filter((device) => device.kind === "videoinput");
}

/** Refocusing changes the scale of the picture. Only some browsers let us stop it; the rest carry on as they are. */
export async function lockFocus(track) {
  if (!track.getCapabilities?.().focusMode?.includes("manual")) return;
  await pause(FOCUS_MS);
  const { focusDistance } = track.getSettings();
  if (focusDistance) await track.applyConstraints({ advanced: [{ focusMode: "manual", focusDistance }] }).catch(() => {});
}

/** A lock to release, or null where the browser has none or the battery is low. */
export async function keepAwake() {
  return (await navigator.wakeLock?.request("screen").catch(() => null)) ?? null;
}

/** The video's present frame as a JPEG, at whatever size it has now; null if the browser cannot make one. */
export function snapshot(video, canvas) {
  if (canvas.width !== video.videoWidth || canvas.height !== video.videoHeight) {
    canvas.width = video.videoWidth;
    canvas.height = video.videoHeight;
  }
  canvas.getContext("2d").drawImage(video, 0, 0);
  return new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", JPEG_QUALITY));
}
