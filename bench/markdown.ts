/** A table whose columns line up in a terminal too. Those after `textColumns` align right. */
export function markdownTable(
  header: readonly string[],
  rows: readonly (readonly string[])[],
  textColumns: number,
): string {
  const widths = header.map((title, column) =>
    Math.max(title.length, ...rows.map((row) => row[column]?.length ?? 0)),
  )
  const rule = widths.map((width, column) => (column < textColumns ? '' : ':').padStart(width, '-'))
  const pad = (cell: string, column: number) => {
    const width = widths[column] ?? 0
    return column < textColumns ? cell.padEnd(width) : cell.padStart(width)
  }
  return [header, rule, ...rows].map((row) => `| ${row.map(pad).join(' | ')} |`).join('\n')
}
