// The program that runs in a model's own process. Nothing else loads onnxruntime-node.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { median, sum } from '../../core/numbers.js'
import { fillerModel } from './filler.js'
import { findPeer, scratch, type Answers } from './hosting.js'
import type { Calls, Device, GraphInput } from './protocol.js'
import { valuesOf } from './values.js'

interface Output {
  data: ArrayLike<number | bigint> & { byteLength?: number }
  dispose(): void
}

interface Session {
  inputMetadata?: (Pick<GraphInput, 'name'> & Partial<GraphInput>)[]
  run(feeds: object): Promise<Record<string, Output>>
  endProfiling(): void
}

/** The little that is used of onnxruntime-node, whose own types are absent where it is not installed. */
interface Runtime {
  env: { logLevel: string; versions: { node: string } }
  Tensor: new (type: string, data: unknown, dims: number[]) => object
  InferenceSession: { create(file: string | Uint8Array, options: object): Promise<Session> }
}

let runtime: Runtime
let session: Session
let feeds: object
let device: Device
let filler: Session | undefined
/** onnxruntime-node can leave outputs on the device only with WebGPU. */
let isKept = false
let outputBytes = 0

const COPIES = 5

/** Has the device make so many bytes and hand them over. It does its work in order, so all earlier work is done by then. */
async function fetchBytes(bytes: number): Promise<number> {
  filler ??= await runtime.InferenceSession.create(fillerModel(), { executionProviders: [device] })
  const value = new runtime.Tensor('float32', new Float32Array(1), [1])
  const length = new runtime.Tensor('int64', BigInt64Array.of(BigInt(Math.ceil(bytes / 4))), [1])
  const start = performance.now()
  await filler.run({ value, length })
  return performance.now() - start
}

/** Only Linux tells a peak that can be reset, and only that of main memory. */
function withMemoryFiles<T>(use: () => T): T | undefined {
  try {
    return device === 'cpu' ? use() : undefined
  } catch {
    return undefined
  }
}

const calls: Answers<Calls> = {
  async load({ file, device: asked, profile: profiled, keepsOutputs }) {
    const found = findPeer('onnxruntime-node') as Runtime | undefined
    if (!found) return undefined
    runtime = found
    device = asked
    isKept = keepsOutputs === true && device === 'webgpu'
    runtime.env.logLevel = 'error'
    session = await runtime.InferenceSession.create(file, {
      executionProviders: [device],
      ...(isKept && { preferredOutputLocation: 'gpu-buffer' }),
      ...(profiled && { enableProfiling: true, profileFilePrefix: join(scratch, 'profile') }),
    })
    const inputs = session.inputMetadata?.map(({ name, type = 'not a tensor', shape = [] }) => ({ name, type, shape }))
    return { version: runtime.env.versions.node, inputs }
  },

  prepare(inputs) {
    feeds = Object.fromEntries(
      inputs.map((input) => [input.name, new runtime.Tensor(input.type, valuesOf(input), input.dims)]),
    )
    withMemoryFiles(() => writeFileSync('/proc/self/clear_refs', '5'))
  },

  async pass() {
    if (isKept && !filler) await fetchBytes(8)
    const start = performance.now()
    const outputs = Object.values(await session.run(feeds))
    // `run` waits for the device only if it has outputs to copy.
    if (isKept) await fetchBytes(8)
    const ms = performance.now() - start
    if (isKept) for (const output of outputs) output.dispose()
    else outputBytes = sum(outputs, ({ data }) => data.byteLength ?? 0)
    return ms
  },

  async costs() {
    const peak = withMemoryFiles(() => /VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))?.[1])
    const copies: number[] = []
    if (outputBytes > 0) while (copies.length < COPIES) copies.push(await fetchBytes(outputBytes))
    return { peakBytes: peak ? Number(peak) * 1024 : undefined, copyMs: outputBytes > 0 ? median(copies) : undefined }
  },

  async outputs() {
    return Object.fromEntries(Object.entries(await session.run(feeds)).map(([name, { data }]) => [name, data]))
  },

  profile() {
    session.endProfiling()
    const file = readdirSync(scratch).find((name) => name.startsWith('profile'))
    if (!file) throw new Error('ONNX Runtime wrote no profile, so the device that ran is not known.')
    const events = JSON.parse(readFileSync(join(scratch, file), 'utf8')) as {
      cat: string
      args?: { provider?: string; op_name: string; input_type_shape?: object[] }
    }[]
    const { sharedObjects } = process.report.getReport() as { sharedObjects: string[] }
    return {
      nodes: events.flatMap(({ cat, args }) =>
        cat === 'Node' && args?.provider
          ? [
              {
                provider: args.provider,
                operator: args.op_name,
                type: Object.keys(args.input_type_shape?.[0] ?? {})[0],
              },
            ]
          : [],
      ),
      emulated: sharedObjects.some((library) => /swiftshader/i.test(library)),
    }
  },
}

export const { load, prepare, pass, costs, outputs, profile } = calls
