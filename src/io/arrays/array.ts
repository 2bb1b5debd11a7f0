import { InputError } from '../../core/errors.js'
import { quote, quoteSome } from '../../core/quote.js'
import { fold, KNOWN } from './field-names.js'
import type { NextValues, StoredDtype } from './values.js'

/** One array of a `.npy`, `.npz` or safetensors file. */
export interface StoredArray {
  name: string
  shape: number[]
  /** Undefined for what is not plain numbers, such as strings or records. */
  dtype: StoredDtype | undefined
  /** Starts reading. Each call of the result gives the next values, in row-major order. */
  open(): Promise<NextValues>
}

/** The name that a batch would take its ids from, if any. */
export function recogniseIds(names: string[]): string | undefined {
  return KNOWN.ids.flatMap((known) => names.filter((name) => fold(name) === fold(known)))[0]
}

/** Which field holds the ids: the chosen one, one with a usual name, or the only one. */
export function idsAmong(names: string[], chosen: string | undefined, file: string, option: string): string {
  const name = chosen ?? recogniseIds(names) ?? (names.length === 1 ? names[0] : undefined)
  if (name !== undefined && names.includes(name)) return name
  throw new InputError(
    chosen === undefined ? 'No field is known to hold token ids.' : `There is no field ${quote(chosen)}.`,
    {
      location: { file },
      evidence: `Its fields: ${quoteSome(names, 12)}`,
      fix: `Name the one that holds them: ${option}.`,
      options: ['field'],
    },
  )
}

export function idsArray(
  arrays: StoredArray[],
  chosen: string | undefined,
  file: string,
  option: string,
): StoredArray & { dtype: StoredDtype } {
  const name = idsAmong(
    arrays.map((array) => array.name),
    chosen,
    file,
    option,
  )
  const array = arrays.find((each) => each.name === name)!
  if (array.dtype && array.shape.length > 0) return { ...array, dtype: array.dtype }
  throw new InputError(`The ids are ${array.dtype ? 'a single value' : 'not stored as plain numbers'}.`, {
    location: { file },
    evidence: `The array: ${quote(name)}`,
    fix: 'Save them as an array of integers.',
  })
}
