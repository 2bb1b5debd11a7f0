import { PbfReader } from 'pbf'

/** The bytes are not what their format says. The message completes "The file is damaged: …". */
export class Damage extends Error {}

const CUT_OFF = 'it ends in the middle of a field'
const FOREIGN = 'it is not in the protobuf format'

function valueAt(reader: PbfReader): number | Buffer {
  if (reader.type === 0) return reader.readVarint(true)
  if (reader.type === 1) return reader.readDouble()
  if (reader.type === 2) return reader.readBytes() as Buffer
  if (reader.type === 5) return reader.readFloat()
  throw new Damage(FOREIGN)
}

/** One protobuf message. As the format has it, the last value of a field counts. */
export class Message {
  private readonly fields = new Map<number, (number | Buffer)[]>()

  constructor(bytes: Buffer) {
    const reader = new PbfReader(bytes)
    try {
      reader.readFields((field, fields) => {
        const values = fields.get(field) ?? []
        values.push(valueAt(reader))
        fields.set(field, values)
      }, this.fields)
    } catch (error) {
      throw new Damage(error instanceof RangeError || reader.pos > bytes.length ? CUT_OFF : FOREIGN)
    }
    // pbf reads past the end without an error, and stops at a field numbered 0.
    if (reader.pos !== bytes.length) throw new Damage(reader.pos > bytes.length ? CUT_OFF : FOREIGN)
  }

  number(field: number): number | undefined {
    const value = this.fields.get(field)?.at(-1)
    if (typeof value === 'object') throw new Damage(`field ${field} is not a number`)
    return value
  }

  bytes(field: number): Buffer | undefined {
    return this.repeated(field).at(-1)
  }

  repeated(field: number): Buffer[] {
    const values = this.fields.get(field) ?? []
    if (values.some((value) => typeof value === 'number')) throw new Damage(`field ${field} is a number`)
    return values as Buffer[]
  }

  message(field: number): Message | undefined {
    const parts = this.repeated(field)
    return parts.length > 0 ? new Message(Buffer.concat(parts)) : undefined
  }
}
