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

/** What the first rows of a file show, as plain data. */
export interface Opening {
  file: string | undefined
  /** Whether the reader can make something of any. */
  isRecognised: boolean
  columns: string[]
  /** The column that holds the most. */
  main: string | undefined
  /** Of the very first row: its columns, and whether it is text or has some. */
  firstColumns: string[]
  hasContent: boolean
}

interface Kind {
  files: Opening[]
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

export function openingOf(chunk: Entry<unknown>[], recognises: Recognises | undefined): Opening {
  const { value, location } = chunk[0]!
  return {
    file: location.file,
    isRecognised: !recognises || chunk.some((entry) => !isRecord(entry.value) || recognises(entry.value)),
    ...columnsOf(chunk.slice(0, FIRST_ROWS)),
    firstColumns: columnsOf(chunk.slice(0, 1)).columns,
    hasContent: !isRecord(value) || hasContent(value),
  }
}

/**
 * Finds the files of a source that hold something else than the others. Where the reader knows its rows, those are the
 * files in which it finds none. Otherwise they are the files that share no main column with most of the rows.
 */
export class FileKinds {
  private readonly kinds: Kind[] = []
  private readonly unrecognised: Opening[] = []
  private current: Kind | undefined

  /** `isMixture`: the user listed several sources, which may be sound data of several kinds. */
  constructor(
    private readonly knowsItsRows: boolean,
    private readonly isMixture: boolean,
  ) {}

  /** Takes the start of the next file. */
  begin(opening: Opening): void {
    if (!opening.isRecognised) return void this.unrecognised.push(opening)
    this.current = this.kinds.find(({ files }) => this.knowsItsRows || areAlike(files[0]!, opening))
    if (!this.current) this.kinds.push((this.current = { files: [], rows: 0 }))
    this.current.files.push(opening)
  }

  count(rows: number): void {
    this.current!.rows += rows
  }

  report(faults: Faults): void {
    const [most, ...others] = this.kinds.toSorted((a, b) => weightOf(b) - weightOf(a) || b.rows - a.rows)
    const usual = most?.files[0]
    if (!usual) return
    for (const odd of [...this.unrecognised, ...others.flatMap(({ files }) => files)]) {
      if (this.isMixture && odd.isRecognised && odd.hasContent) continue
      const { file, firstColumns: columns } = odd
      const isHeaderless = isCsv(file) && columns.length === usual.columns.length
      faults.addFile(isHeaderless ? FILE_FAULTS.headerless : FILE_FAULTS.foreign, {
        location: { file },
        note: `unlike ${usual.file}`,
        evidence: { 'its columns': quoteSome(columns), 'the usual': quoteSome(usual.columns) },
      })
    }
  }
}

/** Which kind is the set's own. A busy server may have answered most downloads with the same error, of one row. */
function weightOf({ files, rows }: Kind): number {
  return Number(files[0]!.hasContent) * 2 + Number(files.length > 1 && rows > files.length)
}

function columnsOf(entries: Entry<unknown>[]): Pick<Opening, 'columns' | 'main'> {
  const sizes = new Map<string, number>()
  for (const { value } of entries) {
    for (const [name, cell] of Object.entries(isRecord(value) ? value : { text: value }))
      sizes.set(
        name,
        (sizes.get(name) ?? 0) + (['own id', 'provenance'].includes(kindOfColumn(name)) ? 0 : sizeOf(cell)),
      )
  }
  return { columns: [...sizes.keys()], main: [...sizes].sort((a, b) => b[1] - a[1])[0]?.[0] }
}

/** Rows of which no column was read are like any. */
function areAlike(one: Opening, other: Opening): boolean {
  const has = ({ columns }: Opening, name: string | undefined): boolean =>
    name === undefined || columns.some((each) => each.toLowerCase() === name.toLowerCase())
  return has(one, other.main) || has(other, one.main)
}
