import type { Part } from '../core/part.js'
import type { Opening } from './kinds.js'
import type { DataFile } from './paths.js'

declare module '../core/part.js' {
  interface Part {
    readonly files: DataFile[]
    /** Whether the whole source has just one file. */
    readonly isAlone: boolean
    /** If it is there, only the rows with these lines or numbers are wanted. */
    readonly only?: ReadonlySet<number>
    /** The reader fills these in: how the file starts, and how many rows were read. */
    opening?: Opening
    rows: number
  }
}

export function createPart(files: DataFile[], isAlone: boolean, only?: ReadonlySet<number>): Part {
  return { files, isAlone, only, assumed: new Map(), rows: 0 }
}
