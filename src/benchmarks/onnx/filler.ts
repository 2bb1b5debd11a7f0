import { PbfWriter } from 'pbf'

type Message = [field: number, value: number | string | Message][]

function write(message: Message, to: PbfWriter): void {
  for (const [field, value] of message) {
    if (typeof value === 'number') to.writeVarintField(field, value)
    else if (typeof value === 'string') to.writeStringField(field, value)
    else to.writeMessage(field, write, value)
  }
}

const [FLOAT, INT64] = [1, 7]
// oxfmt-ignore
const named = (name: string, type: number): Message => [[1, name], [2, [[1, [[1, type]]]]]]

/** By onnx.proto: a model that repeats `value` to a `length`. Nearly all of its time is the copy of that output. */
export function fillerModel(): Uint8Array {
  const writer = new PbfWriter()
  // oxfmt-ignore
  const graph: Message = [
    [1, [[1, 'value'], [1, 'length'], [2, 'filled'], [4, 'Expand']]],
    [2, 'filler'],
    [11, named('value', FLOAT)],
    [11, named('length', INT64)],
    [12, named('filled', FLOAT)],
  ]
  // oxfmt-ignore
  write([[1, 8], [8, [[2, 17]]], [7, graph]], writer)
  return writer.finish()
}
