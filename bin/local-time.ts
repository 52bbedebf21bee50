/** As `2026-01-31 09:05:00`. */
export function localTime(at: number): string {
  // Sweden writes dates as ISO 8601 does.
  return new Date(at).toLocaleString('sv-SE');
}
