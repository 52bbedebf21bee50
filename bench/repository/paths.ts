export const FILES = 50_000;
const FILES_IN_A_FOLDER = 25;

export function pathOf(index: number): string {
  const folder = Math.floor(index / FILES_IN_A_FOLDER);
  return `package-${Math.floor(folder / 40)}/part-${folder % 40}/file-${index}.ts`;
}
