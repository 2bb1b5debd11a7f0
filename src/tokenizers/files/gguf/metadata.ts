import { ggufMetadata } from 'hyllama'
import { refuseLfsPointer, refuseWebPage } from '../../../io/detect.js'
import { refusal } from '../conversion.js'
import { GET_AGAIN, type ModelFile } from '../folder.js'

/** All that is read of a model. The header of the largest vocabulary in use has half as much. */
export const HEADER_BYTES = 32 * 2 ** 20

export const MAGIC = 'GGUF'

/** The keys of a GGUF's header. A value of another type than llama.cpp takes is refused. */
export class Metadata {
  /** The library gives each byte of a string as one character. */
  private readonly values: Record<string, unknown>
  readonly name: string

  /** `start` is the file's first `HEADER_BYTES`. */
  constructor(start: ModelFile) {
    this.name = start.name
    this.values = parse(start)
  }

  get keys(): string[] {
    return Object.keys(this.values)
  }

  text(key: string): string | undefined {
    const value = this.one<string>(key, 'string')
    return value && decode(value)
  }

  number(key: string): number | undefined {
    return typeof this.values[key] === 'bigint' ? Number(this.values[key]) : this.one(key, 'number')
  }

  flag(key: string): boolean | undefined {
    return this.one(key, 'boolean')
  }

  texts(key: string): string[] | undefined {
    return this.list<string>(key, 'string')?.map(decode)
  }

  numbers(key: string): number[] | undefined {
    return this.list(key, 'number')
  }

  /** What the header says of the tokenizer, whatever weights follow it. */
  get bytes(): Buffer {
    const own = Object.entries(this.values).filter(([key]) => /^tokenizer\.|^general\.name$|context_length$/.test(key))
    return Buffer.from(
      own.map(([key, value]) => `${key}\0${Array.isArray(value) ? value.join('\0') : String(value)}\0`).join(''),
      'latin1',
    )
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

function decode(bytes: string): string {
  return /[\x80-\xff]/.test(bytes) ? Buffer.from(bytes, 'latin1').toString() : bytes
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
