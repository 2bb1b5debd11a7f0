import { createHash } from 'node:crypto'
import { ggufMetadata } from 'hyllama'
import { refuseLfsPointer, refuseWebPage } from '../../../io/detect.js'
import { refusal } from '../conversion.js'
import { GET_AGAIN, type ModelFile } from '../folder.js'

/** All that is read of a model. The header of the largest vocabulary in use has half as much. */
export const HEADER_BYTES = 32 * 2 ** 20

export const MAGIC = 'GGUF'

/** The keys of a GGUF's header. A value of another type than llama.cpp takes is refused. */
export class Metadata {
  private readonly values: Record<string, unknown>
  readonly name: string

  /** `start` is the file's first `HEADER_BYTES`. */
  constructor(start: ModelFile) {
    this.name = start.name
    this.values = parse(start)
    for (const key of this.keys) this.values[key] = decode(this.values[key])
  }

  get keys(): string[] {
    return Object.keys(this.values)
  }

  text(key: string): string | undefined {
    return this.one(key, 'string')
  }

  number(key: string): number | undefined {
    return typeof this.values[key] === 'bigint' ? Number(this.values[key]) : this.one(key, 'number')
  }

  flag(key: string): boolean | undefined {
    return this.one(key, 'boolean')
  }

  texts(key: string): string[] | undefined {
    return this.list(key, 'string')
  }

  numbers(key: string): number[] | undefined {
    return this.list(key, 'number')
  }

  /** Of what the header says of the tokenizer, whatever weights follow it. */
  digest(): Buffer {
    const hash = createHash('sha256')
    for (const key of this.keys.filter((each) => /^tokenizer\.|^general\.name$|context_length$/.test(each))) {
      const value = this.values[key]
      const items: unknown[] = Array.isArray(value) ? value : [value]
      for (let from = 0; from < items.length; from += 1000)
        hash.update(`${key}\0${items.slice(from, from + 1000).join('\0')}\0`)
    }
    return hash.digest()
  }

  private one<T>(key: string, type: string, value = this.values[key]): T | undefined {
    if (value === undefined || typeof value === type) return value as T | undefined
    throw refusal(this, `Its ${key} holds no ${type}, so llama.cpp cannot load it.`, GET_AGAIN)
  }

  private list<T>(key: string, type: string): T[] | undefined {
    const value = this.values[key]
    if (value === undefined) return undefined
    if (!Array.isArray(value)) throw refusal(this, `Its ${key} is no array, so llama.cpp cannot load it.`, GET_AGAIN)
    if (value.length > 0) this.one(key, type, value[0])
    return value as T[]
  }
}

/** The library gives each byte of a string as one character. A list is changed in place, to save memory. */
function decode(value: unknown): unknown {
  if (Array.isArray(value)) for (let i = 0; i < value.length; i++) value[i] = decode(value[i])
  return typeof value === 'string' && /[\x80-\xff]/.test(value) ? Buffer.from(value, 'latin1').toString() : value
}

function parse(file: ModelFile): Record<string, unknown> {
  const { name, bytes } = file
  const head = bytes.toString('latin1', 0, 1000)
  refuseLfsPointer(name, head)
  refuseWebPage(name, head)
  if (bytes.length === 0) throw refusal(file, 'This file is empty.', GET_AGAIN)
  if (!head.startsWith(MAGIC))
    throw refusal(file, `This is not a GGUF file: it does not start with ${MAGIC}.`, GET_AGAIN)
  const version = bytes.length < 8 ? 3 : bytes.readUInt32LE(4)
  if (version !== 2 && version !== 3) {
    const kind = version % 2 ** 16 === 0 ? 'is big-endian' : `has version ${version}`
    throw refusal(file, `This GGUF ${kind}. We read the little-endian versions 2 and 3.`, 'Export it again.')
  }
  try {
    return ggufMetadata(
      (bytes.length === bytes.buffer.byteLength ? bytes : new Uint8Array(bytes)).buffer as ArrayBuffer,
    ).metadata
  } catch (error) {
    const problem = !(error instanceof RangeError)
      ? 'Its header is damaged.'
      : bytes.length < HEADER_BYTES
        ? 'The file ends inside its header: it is cut off or damaged.'
        : `Its header is damaged, or longer than the ${HEADER_BYTES / 2 ** 20} MiB that we read.`
    throw refusal(file, problem, GET_AGAIN)
  }
}
