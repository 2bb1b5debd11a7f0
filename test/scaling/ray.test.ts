import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { corpus, dataset, loadTokenizer, measureTokenizer, ray, shards } from 'vitest-llm-data'
import { failure, fileWith, has, lastReport, PYTHON, SAMPLE } from '../support/index.ts'
import { z } from 'zod'
import { datasetSuite } from '../../dist/src/suites/dataset.js'
import { runSuite } from '../support/run-suite.ts'
import { freePort, startCluster } from './cluster.ts'
import { faultyShards, faultyTable, inFiles, reportOf, ROWS, unevenCorpus } from './data.ts'

describe.runIf(has.ray && process.platform === 'linux')('on a Ray cluster of two nodes', () => {
  let cluster: Awaited<ReturnType<typeof startCluster>>
  let executor, tokenizer, local
  const folder = unevenCorpus()
  const text = () => corpus(folder, { split: 'train', expect: { rows: ROWS }, maxDocumentLength: Infinity })
  const oneFile = `${folder}/test-0.jsonl`
  const logged = (event) => cluster.log().filter((each) => each.event === event)

  beforeAll(async () => {
    cluster = await startCluster()
    for (const [name, value] of Object.entries(cluster.env)) vi.stubEnv(name, value)
    executor = ray({ address: cluster.address, python: PYTHON })
    tokenizer = await loadTokenizer(`${SAMPLE}/uncased`)
    local = await measureTokenizer(tokenizer, text())
  })
  afterAll(() => cluster?.stop())

  test('both nodes work, and the metrics and findings are the local ones', async ({ task }) => {
    const documents = text()
    const check = (options) =>
      reportOf(task, expect(tokenizer).toRoundTrip(documents, { groupBy: 'source', minByteFidelity: 1, ...options }))
    expect(await check({})).toEqual(await check({ executor }))
    expect(lastReport(task).notes).toContain('Ray read 4 files on 2 nodes.')
    expect(await measureTokenizer(tokenizer, documents, { executor })).toEqual(local)
    expect(logged('answered')).toHaveLength(4)
    expect(new Set(logged('answered').map(({ node }) => node))).toEqual(new Set(['head', 'second']))
  })

  test("they are so too when Ray's worker dies in a task, and Node in the middle of an answer", async () => {
    cluster.plan('worker-dies', 'node-dies')
    expect(await measureTokenizer(tokenizer, text(), { executor })).toEqual(local)
    expect([logged('worker-dies').length, logged('node-dies').length]).toEqual([1, 1])
  })

  test('shards give the local report', async ({ task }) => {
    const source = shards(faultyShards())
    const check = (options) =>
      reportOf(task, expect(source).toHaveSoundShards({ vocabularySize: 100, eosId: 0, ...options }))
    expect(await check({})).toEqual(await check({ executor }))
    expect(lastReport(task).notes.join()).toContain('Ray read 3 files')
  })

  test('a dataset contract gives the local findings', async () => {
    const [data, schema] = [dataset(inFiles(faultyTable)), z.object({ answer: z.string() })]
    const reportsOf = async (options) =>
      (await runSuite(datasetSuite({ data, schema, groupBy: 'source', ...options }))).flatMap(({ reports }) => reports)
    const [here, there] = [await reportsOf({}), await reportsOf({ executor })]
    const withoutNotes = ({ notes: _notes, ...report }) => report
    expect(there.map(withoutNotes)).toEqual(here.map(withoutNotes))
    expect(there.flatMap(({ findings }) => findings.map(({ code }) => code))).toEqual(
      expect.arrayContaining(['schema', 'empty-text', 'duplicate']),
    )
    expect(there.map(({ notes }) => notes.at(-1).slice(0, 37))).toEqual([
      'This was checked without the executor',
      ...Array(3).fill('Ray read 3 files on 2 nodes.'),
    ])
  })

  test('bad input gives the local error', async () => {
    const broken = corpus(fileWith('a.jsonl', '{"text": "a"}\n{"text": é}\n'))
    const message = await failure(measureTokenizer(tokenizer, broken, { executor }))
    expect(message).toContain('a.jsonl:2')
    expect(message).toBe(await failure(measureTokenizer(tokenizer, broken)))
  })

  test('a missing cluster, a missing Node and a file that kills every try are explained', async () => {
    const attempt = (options) =>
      failure(
        measureTokenizer(tokenizer, corpus(oneFile), {
          executor: ray({ address: cluster.address, python: PYTHON, ...options }),
        }),
      )
    const address = `127.0.0.2:${await freePort()}`
    expect(await attempt({ address })).toContain(`No Ray cluster could be joined at ${address}.`)
    expect(await attempt({ node: 'no-node' })).toMatch(/^There is no command no-node on the Ray node /)
    cluster.plan(...Array<string>(4).fill('node-dies'))
    expect(await attempt({})).toMatch(/test-0\.jsonl: Ray gave up on this file\.\n {2}Node was ended by signal 9 on /)
  })

  test("the signal of a test's timeout ends the tasks that run, and those that wait never start", async () => {
    cluster.plan('head-hangs', 'second-hangs')
    // A real timeout would race with Ray's start.
    const timeout = new AbortController()
    const timed = {
      description: 'timed',
      run: (tasks, context) =>
        executor.run(tasks, { ...context, signal: AbortSignal.any([context.signal, timeout.signal]) }),
    }
    const message = failure(expect(tokenizer).toRoundTrip(text(), { executor: timed }))
    await vi.waitFor(() => expect(cluster.log()).toHaveLength(2), 30_000)
    timeout.abort(new Error('Timed out.'))
    expect(await message).toBe('Timed out.')
    for (const { pid } of cluster.log())
      await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow('ESRCH'), 10_000)
    expect(
      cluster
        .log()
        .map(({ event }) => event)
        .sort(),
    ).toEqual(['head-hangs', 'second-hangs'])
  })

  test('the metrics are the local ones when a whole node is lost in a task', async () => {
    cluster.plan('second-hangs')
    const measuring = measureTokenizer(tokenizer, text(), { executor })
    await vi.waitFor(() => expect(logged('second-hangs')).toHaveLength(1), 30_000)
    cluster.kill('second')
    expect(await measuring).toEqual(local)
  })
})
