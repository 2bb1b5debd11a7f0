import { InputError } from '../../core/errors.js'
import type { Location } from '../../core/location.js'
import { plural } from '../../core/numbers.js'

/** A file disagrees with its own header or index. A reader throws it, and `toHaveSoundShards` makes it a finding. */
export class Mismatch extends InputError {
  constructor(
    problem: string,
    readonly location: Location,
    /** Where there is more to say than to copy the file again. */
    readonly advice?: string,
    /** Where it is known, and is not a broken copy. */
    readonly reason?: string,
  ) {
    super(problem, { location, fix: advice ?? 'Copy or write the file again, and its index with it.' })
  }
}

/** `who` is what states the size: `its header`, `a.idx`. */
export function expectSize(file: string, size: number, stated: number, who: string): void {
  if (size === stated) return
  const verdict = size < stated ? 'is cut off' : 'is too long'
  throw new Mismatch(
    `This file ${verdict}: it has ${plural(size, 'byte')}, and ${who} calls for ${plural(stated, 'byte')}.`,
    { file },
  )
}

export function expectAtLeast(file: string, size: number, least: number, part: string): void {
  if (size < least) throw new Mismatch(`This file is cut off: it ends at byte ${size}, inside ${part}.`, { file })
}

export function pickleRefusal(file: string, what: string, fix: string): InputError {
  return new InputError(`${what} a Python pickle, which can run code when it is loaded, and is not read.`, {
    location: { file },
    fix: `${fix} Or load it in a Python function of your own, and check that with pythonLoader('file.py:function').`,
  })
}
