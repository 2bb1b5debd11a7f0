/** Where something was found. Lines count from 1, as in an editor; everything else from 0, as in Python. */
export interface Location {
  file?: string
  line?: number
  batch?: number
  row?: number
  /** Index of a token in its row. */
  position?: number
  /** Index of a code point in its document. */
  character?: number
}

/** `data/a.jsonl:17, character 3`, or `batch 2, row 0, position 5`. */
export function formatLocation(location: Location): string {
  const { file, line } = location
  const parts = file === undefined ? [] : [line === undefined ? file : `${file}:${line}`]
  for (const key of ['batch', 'row', 'position', 'character'] as const) {
    if (location[key] !== undefined) parts.push(`${key} ${location[key]}`)
  }
  return parts.join(', ')
}

/** An array's items are numbered as batches until they turn out to be rows. */
export function asRowLocation(location: Location): Location {
  return location.batch === undefined || location.file !== undefined ? location : { row: location.batch }
}
