/** Each cell of an xterm terminal as a person would tell it from another: its text, width, colours and attributes. */
export function cellsOf(terminal, { rows = terminal.rows, cols = terminal.cols } = {}): string[] {
  const buffer = terminal.buffer.active;
  return Array.from({ length: rows }, (_, y) => {
    const line = buffer.getLine(buffer.baseY + y);
    let [text, last] = ['', ''];
    for (let x = 0; x < cols; x++) {
      const cell = line.getCell(x);
      if (cell.getWidth() === 0 && x > 0 && line.getCell(x - 1).getWidth() === 2) continue;
      const flags = [
        'Bold',
        'Dim',
        'Italic',
        'Underline',
        'Blink',
        'Inverse',
        'Invisible',
        'Strikethrough',
        'Overline',
      ];
      const style = [
        cell.isFgDefault() ? '' : `fg${cell.getFgColorMode()}:${cell.getFgColor()}`,
        cell.isBgDefault() ? '' : `bg${cell.getBgColorMode()}:${cell.getBgColor()}`,
        ...flags.filter((flag) => cell[`is${flag}`]()),
      ].join('');
      text += `${style === last ? '' : `‹${style}›`}${cell.getChars() || ' '}${cell.getWidth() === 2 ? '_' : ''}`;
      last = style;
    }
    return text;
  });
}
