export function projectButton() {
  return null;
}
