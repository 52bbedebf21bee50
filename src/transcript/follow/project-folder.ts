/** Claude Code cuts a longer folder name, and adds a hash. */
const MAX_FOLDER_LENGTH = 200;

export function projectFolderName(realCwd: string): string {
  const name = realCwd.replace(/[^A-Za-z0-9]/g, '-');
  if (name.length <= MAX_FOLDER_LENGTH) return name;
  let hash = 0;
  for (let at = 0; at < realCwd.length; at++) hash = (Math.imul(hash, 31) + realCwd.charCodeAt(at)) | 0;
  return `${name.slice(0, MAX_FOLDER_LENGTH)}-${Math.abs(hash).toString(36)}`;
}
