import { existsSync, readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { benchmarkBatches, onnxModel } from 'vitest-llm-data'
import { howToGet } from '../../dist/src/benchmarks/onnx/devices.js'
import { planInputs } from '../../dist/src/benchmarks/onnx/inputs.js'
import { modelParts } from '../../dist/src/benchmarks/model.js'
import { ModelProcess } from '../../dist/src/benchmarks/onnx/process.js'
import { startHub } from '../support/hub-server.ts'
import { failure, fileWith, folderWith, has, readJson } from '../support/index.ts'
import { DECODER, echo, graph, GREEDY, IDS, ONNX_ENV } from '../support/onnx.ts'

Object.assign(process.env, ONNX_ENV)

const MINILM = 'hf://Xenova/all-MiniLM-L6-v2'
const cpu = { device: 'cpu' } as const
const quick = { batches: 2, warmup: 0 }

async function outputsOf(model, batchSize, sequenceLength) {
  const parts = modelParts('test', model)
  const host = new ModelProcess()
  try {
    await host.ask('load', { file: parts.file, device: parts.device, profile: false })
    await host.ask('prepare', planInputs(parts, { batchSize, sequenceLength }))
    return Object.fromEntries(
      Object.entries(await host.ask('outputs', null)).map(([name, data]) => [name, Array.from(data, Number)]),
    )
  } finally {
    await host.stop()
  }
}

function distance(a, b) {
  expect(a).toHaveLength(b.length)
  return Math.max(...a.map((value, i) => Math.abs(value - b[i])))
}

function withEnv(name, value) {
  const before = process.env[name]
  process.env[name] = value
  onTestFinished(() => void (process.env[name] = before))
}

const lookup = (type, data) =>
  graph({
    inputs: { input_ids: IDS },
    outputs: { out: type },
    nodes: [
      ['Gather', ['table', 'input_ids'], 'rows'],
      ['MatMul', ['rows', 'square'], 'out'],
    ],
    weights: { table: [type, [100, 4], data], square: [type, [4, 4], new Uint8Array(type === 'float32' ? 64 : 128)] },
  })

describe.skipIf(!has.onnx)('inputs', () => {
  test("a decoder's mask, positions and empty cache give PyTorch's logits", async () => {
    const { logits } = await outputsOf(await onnxModel(DECODER, cpu), 2, 3)
    expect(distance(logits, readJson(`${DECODER}/logits.json`))).toBeLessThan(1e-4)
  })

  test('each kind of input is filled in, in its own type', async () => {
    const inputs = {
      x: ['int32', 'b', 's'],
      attention_mask: ['float32', 'b', 'total'],
      token_type_ids: IDS,
      position_ids: IDS,
      cache_position: ['int64', 'n'],
      use_cache_branch: ['bool', 1],
      past_0: ['float16', 2, 'b', 4, 'past_len', 8],
      language: ['int64', 'b'],
    }
    const folder = folderWith({ 'onnx/model.onnx': echo(inputs), 'config.json': { vocab_size: 7 } })
    const seen = await outputsOf(await onnxModel(folder, { ...cpu, fill: { language: 1 } }), 2, 3)
    expect(seen).toEqual({
      'x.seen': [2, 4, 6, 1, 3, 5],
      'attention_mask.seen': [1, 1, 1, 1, 1, 1],
      'token_type_ids.seen': [0, 0, 0, 0, 0, 0],
      'position_ids.seen': [0, 1, 2, 0, 1, 2],
      'cache_position.seen': [0, 1, 2],
      'use_cache_branch.seen': [0],
      'past_0.seen': [],
      'language.seen': [1, 1],
    })
  })

  test.each([
    [
      { input_ids: IDS, pixels: ['float32', 'b', 3] },
      /what one of the inputs should hold.\n {2}pixels \(float32 \[b, 3\]\)\nFix: .*fill/,
    ],
    [{ pixels: ['float32', 'b', 3] }, /no input of token ids/],
    [
      { input_ids: IDS, past_0: ['float32', 'b', 'heads', 'past_len', 8] },
      /axis 1 of an input is not known[^]*config.json/,
    ],
  ])('what cannot be filled in is refused: %j', async (inputs, message) => {
    expect(await failure(onnxModel(fileWith('a.onnx', echo(inputs)), cpu))).toMatch(message)
  })
})

test.each([
  [
    ['batch_size', 2, 'past_sequence_length', 'kv_cache_dim'],
    [5, 2, 0, 16],
  ],
  [
    ['b', 'h', 'p', 'd'],
    [5, 2, 0, 16],
  ],
  [
    [2, 'batch_size', 4, 'past_seq_len', 16],
    [2, 5, 4, 0, 16],
  ],
  [
    ['batch_size', 'past_sequence_length', 32],
    [5, 0, 32],
  ],
  [
    ['batch_size x num_heads', 16, 'past_sequence_length'],
    [20, 16, 0],
  ],
])('a cache shaped %j is fed as %j', (shape, dims) => {
  const inputs = [
    { name: 'input_ids', type: 'int64', shape: ['b', 's'] },
    { name: 'past_key_values.0.key', type: 'float32', shape },
  ]
  const config = { hidden_size: 64, num_attention_heads: 4, num_key_value_heads: 2 }
  expect(planInputs({ name: 'a', inputs, config, fill: {} }, { batchSize: 5, sequenceLength: 9 })[1]!.dims).toEqual(
    dims,
  )
})

describe('sources', () => {
  test.each([
    [
      () => folderWith({ 'a.onnx': '', 'onnx/b.onnx': '' }),
      'several models, and none is model.onnx: a.onnx, onnx/b.onnx',
    ],
    [() => folderWith({ 'model.safetensors': '' }), 'There is no .onnx file here'],
    [() => fileWith('a.onnx', 'version https://git-lfs.github.com/spec/v1\n'), 'Git LFS pointer'],
    [() => 'Xenova/all-MiniLM-L6-v2', `write ${MINILM}`],
    [() => 'models/a.onnx', 'There is no such file'],
  ])('refused: %#', async (source, message) => {
    expect(await failure(onnxModel(source()))).toContain(message)
  })

  test.skipIf(!has.onnx)('a cut-off file is an error at that file', async () => {
    const file = fileWith('a.onnx', readFileSync(`${DECODER}/model.onnx`).subarray(0, 9000))
    expect(await failure(onnxModel(file, cpu))).toMatch(
      /^<tmp>\/a.onnx: ONNX Runtime cannot load the model on cpu.\n.*Protobuf parsing failed/,
    )
  })

  test.skipIf(!has.onnx)(
    'from the Hub come the model, its external data and its config, and no other model',
    async () => {
      const server = await startHub({
        'onnx/model.onnx': lookup('float32', 'any name.bin'),
        'onnx/any name.bin': Buffer.alloc(1600),
        'onnx/model_fp16.onnx': 'not wanted',
        'config.json': '{ "n_positions": 24 }',
      })
      const { metrics } = await benchmarkBatches(await onnxModel('hf://org/name', cpu), { ...quick, batchSizes: [1] })
      expect(metrics).toMatchObject({
        model: 'hf://org/name/onnx/model.onnx',
        rows: [{ sequenceLength: 24, outcome: 'timed' }],
      })
      expect(server.storage.requests.map(({ url }) => url)).toEqual([
        '/onnx/model.onnx',
        '/onnx/any%20name.bin',
        '/config.json',
      ])
    },
  )

  test('external data that is missing or lies elsewhere is named', async () => {
    await startHub({
      'a.onnx': lookup('float32', 'a.data'),
      'b.onnx': lookup('float32', '../b.data'),
      'c.onnx': 'text',
    })
    expect(await failure(onnxModel('hf://org/name/a.onnx'))).toMatch(
      /^hf:\/\/org\/name\/a.data: The Hub has no such file/,
    )
    expect(await failure(onnxModel('hf://org/name/b.onnx'))).toContain('outside its own folder')
    expect(await failure(onnxModel('hf://org/name/c.onnx'))).toContain('not an ONNX model')
  })
})

describe('the peer', () => {
  test.skipIf(existsSync('node_modules/onnxruntime-node'))('a missing one says what to install', async () => {
    withEnv('NODE_PATH', '')
    expect(await failure(onnxModel(DECODER))).toMatch(
      /not installed.\nFix: Run `npm install --save-dev onnxruntime-node/,
    )
  })

  /** Stands in for what cannot be had for real here: its passes over more than 8 tokens do `atLargeSize`. */
  async function standIn(atLargeSize) {
    const folder = folderWith({
      'onnxruntime-node/package.json': {},
      'onnxruntime-node/index.js': `
        exports.env = { versions: { node: '0' } }
        exports.Tensor = class { constructor(type, data) { this.data = data } }
        exports.InferenceSession = { create: async (file, { profileFilePrefix }) => ({
          inputMetadata: [{ name: 'input_ids', type: 'int64', shape: ['b', 's'] }],
          async run({ input_ids }) { if (input_ids.data.length > 8) { ${atLargeSize} } return {} },
          endProfiling: () => require('fs').writeFileSync(profileFilePrefix, '[{"cat":"Node","args":{"provider":"CPUExecutionProvider","op_name":"Add"}}]'),
        }) }`,
    })
    withEnv('NODE_PATH', resolve(folder))
    return onnxModel(DECODER, cpu)
  }
  const sizes = { ...quick, batchSizes: [1], sequenceLengths: [16] }

  test.each([
    "process.kill(process.pid, 'SIGKILL')",
    "require('fs').writeSync(2, 'WebGPU device error(3): Allocation size too large')",
    "throw new Error('CUDA failure 2: out of memory')",
  ])('memory has run out after: %s', async (code) => {
    const report = await benchmarkBatches(await standIn(code), sizes)
    expect(report).toMatchObject({ pass: false, metrics: { rows: [{ outcome: 'out-of-memory' }] } })
  })

  test.each([
    ["require('fs').writeSync(2, 'WebGPU device error(2): Invalid binding')", 'Invalid binding'],
    ['process.exit(3)', 'Its process ended (exit code 3)'],
  ])('no rate is given after: %s', async (code, message) => {
    expect(await failure(benchmarkBatches(await standIn(code), sizes))).toContain(message)
  })

  test('a device that is accepted and then not used is an error', async () => {
    await standIn('')
    expect(await failure(onnxModel(DECODER, { device: 'cuda' }))).toContain(
      'does not really run on cuda: all of its nodes ran on the CPU',
    )
  })

  test('the rate is that of passes of a known length, and the warm-up is left out', async () => {
    const model = await standIn(
      'const ms = [5000, 10, 10, 10, 50][(this.n = (this.n ?? -1) + 1)]; const at = performance.now(); performance.now = () => at + ms',
    )
    const { rows } = (await benchmarkBatches(model, { ...sizes, batches: 4, warmup: 1 })).metrics
    // A mean of 20 with a standard error of 10, and Student's t for 3 degrees of freedom is 3.182.
    const near = (value) => expect.closeTo(value, 2)
    expect(rows).toMatchObject([
      {
        passes: 4,
        tokensPerSecond: near(800),
        meanMs: near(20),
        p50Ms: near(10),
        p75Ms: near(20),
        p99Ms: near(48.8),
        marginOfError: near(1.591),
      },
    ])
  })

  test('a process that ends between two calls fails the next one', async () => {
    const { file } = modelParts('test', await standIn('setTimeout(() => process.exit(4), 20)'))
    const host = new ModelProcess()
    await host.ask('load', { file, device: 'cpu', profile: false })
    await host.ask('prepare', [{ name: 'input_ids', type: 'int64', dims: [1, 9], values: 'positions' }])
    await host.ask('pass', null)
    await host['closed']
    expect(await failure(host.ask('pass', null))).toContain('Its process ended (exit code 4)')
    await host.stop()
  })

  test('an abort ends a pass that would never end', async () => {
    const { file } = modelParts('test', await standIn('for (;;);'))
    const stop = new AbortController()
    const host = new ModelProcess(stop.signal)
    await host.ask('load', { file, device: 'cpu', profile: false })
    await host.ask('prepare', [{ name: 'input_ids', type: 'int64', dims: [1, 9], values: 'positions' }])
    const pass = host.ask('pass', null)
    setTimeout(() => stop.abort(new Error('Timed out.')), 50)
    expect(await failure(pass)).toBe('Timed out.')
    await host.stop()
  })
})

describe.skipIf(!has.onnx)('the sweep', () => {
  test('a size that runs out of memory is a row, and the next length is still timed', async () => {
    const model = await onnxModel(fileWith('greedy.onnx', GREEDY), cpu)
    const report = await benchmarkBatches(model, { ...quick, batchSizes: [4096, 1, 8192], sequenceLengths: [1, 8] })
    expect(report.metrics.rows.map((row) => `${row.batchSize} ${row.sequenceLength} ${row.outcome}`)).toEqual([
      '1 1 timed',
      '4096 1 out-of-memory',
      '8192 1 not-tried',
      '1 8 timed',
      '4096 8 not-tried',
      '8192 8 not-tried',
    ])
    expect(report.pass).toBe(true)
    expect(report.tables[0]!.rows[1]!.at(-1)).toBe('out of memory')
    expect(JSON.parse(JSON.stringify(report))).toEqual(report)
  })

  test('the precision, the peak memory and the share of the copy are given', async () => {
    const wide = graph({
      inputs: { input_ids: IDS },
      outputs: { logits: 'float32' },
      nodes: [['Gather', ['table', 'input_ids'], 'logits']],
      weights: { table: ['float32', [100, 10_000], new Float32Array(1e6)] },
    })
    const sizes = { ...quick, batchSizes: [1, 4], sequenceLengths: [1000] }
    const { metrics, tables } = await benchmarkBatches(await onnxModel(fileWith('a.onnx', wide), cpu), sizes)
    expect(metrics).toMatchObject({ mode: 'forward', precision: 'float32' })
    expect(tables[0]!.columns.slice(-2)).toEqual(['peak MB', 'copy'])
    // 4,000 tokens have 160 MB of logits.
    expect(metrics.rows[1].peakBytes - metrics.rows[0].peakBytes).toBeGreaterThan(120e6)
    expect(metrics.rows[1].copyShare).toBeGreaterThan(0)
    expect(await failure(benchmarkBatches(await onnxModel(DECODER, cpu), { mode: 'train' }))).toContain('cannot train')
  })

  test('fixed axes are the default size, and another is refused', async () => {
    const model = await onnxModel(fileWith('a.onnx', echo({ input_ids: ['int64', 2, 16] })), cpu)
    expect((await benchmarkBatches(model, quick)).metrics.rows).toMatchObject([{ batchSize: 2, sequenceLength: 16 }])
    expect(await failure(benchmarkBatches(model, { batchSizes: [4] }))).toContain('takes only a batch size of 2')
    expect(await failure(benchmarkBatches(model, { batchSizes: [] }))).toContain('with at least one')
    expect(await failure(benchmarkBatches(Promise.resolve(model) as never))).toContain('is an await missing?')
  })

  test.skipIf(!has.hub)('MiniLM is benchmarked on cpu', async () => {
    const model = await onnxModel(MINILM, cpu)
    const { metrics } = await benchmarkBatches(model, {
      batches: 3,
      warmup: 1,
      batchSizes: [1, 4],
      sequenceLengths: [16],
    })
    expect(metrics).toMatchObject({ device: 'cpu', nodes: { elsewhere: 0 }, rows: [{ passes: 3 }, { passes: 3 }] })
    expect(await failure(benchmarkBatches(model, { batchSizes: [1], sequenceLengths: [600] }))).toMatch(
      /failed on cpu at 1 × 600 tokens[^]*at most 512/,
    )
  })
})

describe.skipIf(!has.onnx || process.platform !== 'linux')('devices', () => {
  test('one that is missing is an error, and auto says what it passed over', async () => {
    withEnv('VK_DRIVER_FILES', resolve(fileWith('none.json', {})))
    vi.stubEnv('CUDA_VISIBLE_DEVICES', '')
    for (const device of ['cuda', 'webgpu'] as const)
      expect(await failure(onnxModel(DECODER, { device }))).toContain(`The device ${device} is not available.`)
    const { metrics, notes } = await benchmarkBatches(await onnxModel(DECODER), { ...quick, batchSizes: [1] })
    expect(metrics.device).toBe('cpu')
    expect(notes).toEqual(['auto chose cpu. The device cuda is not available. The device webgpu is not available.'])
  })

  test.skipIf(!has.webgpu)("on webgpu, a decoder's logits agree with the CPU's", async () => {
    const model = await onnxModel(DECODER, { device: 'webgpu' })
    const { logits } = await outputsOf(model, 2, 3)
    expect(distance(logits, (await outputsOf(await onnxModel(DECODER, cpu), 2, 3)).logits)).toBeLessThan(1e-3)
    const { metrics, notes } = await benchmarkBatches(model, { ...quick, batchSizes: [1], sequenceLengths: [8] })
    expect(metrics).toMatchObject({ device: 'webgpu', emulated: true, rows: [{ outcome: 'timed' }] })
    expect(notes.join('\n')).toMatch(
      /nodes ran on webgpu, and the rest on the CPU[^]*not those of a GPU[^]*stay on the device/,
    )
    expect(metrics.rows[0]).not.toHaveProperty('copyShare')
  })

  test.skipIf(!has.webgpu)('a model that ONNX Runtime quietly leaves to the CPU is an error', async () => {
    const file = fileWith('double.onnx', lookup('float64', new Float64Array(400)))
    expect(await failure(onnxModel(file, { device: 'webgpu' }))).toContain('does not really run on webgpu')
  })
})

test('the advice for CUDA names its version, and is given only where onnxruntime-node has CUDA', () => {
  expect(howToGet('cuda', 'linux/x64')).toMatch(/CUDA 13 and cuDNN 9/)
  for (const platform of ['win32/x64', 'linux/arm64', 'darwin/arm64'])
    expect(howToGet('cuda', platform)).toMatch(/^onnxruntime-node has CUDA only for Linux x64/)
})
