import type { Entry } from '../core/entry.js'
import { isInputError } from '../core/errors.js'
import type { Faults } from '../core/faults.js'
import { quoteSome } from '../core/quote.js'
import { isRecord, sizeOf } from '../core/values.js'
import { hasContent, type Row } from './columns.js'
import { isCsv } from './detect.js'
import { FILE_FAULTS } from './file-faults.js'
import { kindOfColumn } from './provenance.js'

/** Whether a reader can make something of a row. */
export type Recognises = (row: Row) => boolean

/** What the first rows of a file show. */
interface Kind {
  columns: string[]
  /** The column that holds the most. */
  main: string | undefined
  files: Entry<unknown>[]
  rows: number
}

const FIRST_ROWS = 20

/** For a reader whose own function throws on a row that it cannot read. */
export function recognisedBy(read: (row: Row) => unknown): Recognises {
  return (row) => {
    try {
      read(row)
      return true
    } catch (error) {
      if (isInputError(error)) return false
      throw error
    }
  }
}

/**
 * Finds the files of a source that hold something else than the others. Where the reader knows its rows, those are the
 * files in which it finds none. Otherwise they are the files that share no main column with most of the rows.
 */
export class FileKinds {
  private readonly kinds: Kind[] = []
  /** The first row of each file that the reader can make nothing of. */
  readonly unrecognised: Entry<unknown>[] = []
  private current: Kind | undefined

  /** `isMixture`: the user listed several sources, which may be sound data of several kinds. */
  constructor(
    private readonly recognises: Recognises | undefined,
    private readonly isMixture: boolean,
  ) {}

  /** Takes the first rows of the next file, and says whether to read it. */
  begin(chunk: Entry<unknown>[]): boolean {
    const { recognises } = this
    if (recognises && chunk.every(({ value }) => isRecord(value) && !recognises(value))) {
      this.unrecognised.push(chunk[0]!)
      return false
    }
    const own = kindOfRows(chunk.slice(0, FIRST_ROWS))
    this.current = this.kinds.find((kind) => recognises ?? areAlike(kind, own)) ?? own
    if (this.current === own) this.kinds.push(own)
    this.current.files.push(chunk[0]!)
    return true
  }

  count(rows: number): void {
    this.current!.rows += rows
  }

  report(faults: Faults): void {
    const [usual, ...others] = this.kinds.toSorted((a, b) => weightOf(b) - weightOf(a) || b.rows - a.rows)
    if (!usual) return
    for (const first of [...this.unrecognised, ...others.flatMap(({ files }) => files)]) {
      const { file } = first.location
      if (this.isMixture && !this.unrecognised.includes(first) && (!isRecord(first.value) || hasContent(first.value)))
        continue
      const { columns } = kindOfRows([first])
      const isHeaderless = isCsv(file) && columns.length === usual.columns.length
      faults.addFile(isHeaderless ? FILE_FAULTS.headerless : FILE_FAULTS.foreign, {
        location: { file },
        note: `unlike ${usual.files[0]!.location.file}`,
        evidence: { 'its columns': quoteSome(columns), 'the usual': quoteSome(usual.columns) },
      })
    }
  }
}

/** Which kind is the set's own. A busy server may have answered most downloads with the same error, of one row. */
function weightOf({ files, rows }: Kind): number {
  const { value } = files[0]!
  return Number(!isRecord(value) || hasContent(value)) * 2 + Number(files.length > 1 && rows > files.length)
}

function kindOfRows(entries: Entry<unknown>[]): Kind {
  const sizes = new Map<string, number>()
  for (const { value } of entries) {
    for (const [name, cell] of Object.entries(isRecord(value) ? value : { text: value }))
      sizes.set(
        name,
        (sizes.get(name) ?? 0) + (['own id', 'provenance'].includes(kindOfColumn(name)) ? 0 : sizeOf(cell)),
      )
  }
  const main = [...sizes].sort((a, b) => b[1] - a[1])[0]?.[0]
  return { columns: [...sizes.keys()], main, files: [], rows: 0 }
}

/** Rows of which no column was read are like any. */
function areAlike(one: Kind, other: Kind): boolean {
  const has = ({ columns }: Kind, name: string | undefined): boolean =>
    name === undefined || columns.some((each) => each.toLowerCase() === name.toLowerCase())
  return has(one, other.main) || has(other, one.main)
}
