import { createReadStream, createWriteStream, rmSync } from 'node:fs'
import { mkdir, open } from 'node:fs/promises'
import { dirname, join, resolve } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { createGzip } from 'node:zlib'
import { getBOMEncoding } from '@exodus/bytes/encoding.js'
import { createContext } from '../../core/context.js'
import { InputError } from '../../core/errors.js'
import { escapeInvisible } from '../../core/escape.js'
import { formatLocation } from '../../core/location.js'
import { figure, plural, sum } from '../../core/numbers.js'
import { unwritable, writeAtomically } from '../../core/write.js'
import type { DatasetOptions } from '../../data/dataset.js'
import { readBytes } from '../../io/bytes.js'
import { standardName } from '../../io/decode.js'
import { readFile } from '../../io/file.js'
import { describeFile, type DataFile } from '../../io/paths.js'
import { peek } from '../../io/peek.js'
import { cutLines, type Cut } from './cut-lines.js'
import type { Dropped } from './drop.js'
import type { Keeping } from './plan.js'

interface Layout {
  rows: number
  cuts: Cut[]
}

/** Writes the folder, whole or not at all. Returns what there is to say of it. */
export async function writeKept(keeping: Keeping, dropped: Dropped): Promise<string> {
  const { folder, options } = keeping
  const files: (Keeping['files'][number] & Layout)[] = []
  for (const each of keeping.files)
    files.push({ ...each, ...(await layoutOf(each.file, options, dropped.lines.get(each.file.name))) })
  const filled = files.filter(({ rows, cuts }) => rows > cuts.length)
  const [all, gone] = [sum(files, ({ rows }) => rows), sum(files, ({ cuts }) => cuts.length)]

  if (filled.length > 0) {
    await writeAtomically(resolve(folder), (draft) =>
      removedOnSignal(draft, async () => {
        for (const each of filled) await copy(each, join(draft, each.target), options)
        await refuseChanged(keeping)
      }),
    ).catch((error: unknown) => Promise.reject(unwritable(folder, error)))
  }
  const lines = [
    filled.length > 0
      ? `Kept ${figure(all - gone)} of ${plural(all, 'row')} in ${folder}${gone > 0 ? `, and dropped ${figure(gone)}:` : '.'}`
      : 'Nothing was kept, because every row has an error:',
    ...Array.from(dropped.reasons, ([code, { count, first }]) => {
      const more = count > first.length ? ` and ${figure(count - first.length)} more` : ''
      return `  ${figure(count)} for ${code}: ${first.map(formatLocation).join(', ')}${more}`
    }),
    ...(filled.length > 0 ? files : [])
      .filter(({ rows, cuts }) => rows === cuts.length)
      .map(
        ({ file }) =>
          `No row of ${file.name} is left, so it was not written.${/-of-\d/.test(file.name) ? ' Number the other shards anew, or it counts as missing.' : ''}`,
      ),
    ...Array.from(dropped.left, (error) => `Dropping rows does not mend this: ${error}`),
  ]
  return lines.map(escapeInvisible).join('\n')
}

async function layoutOf(file: DataFile, options: DatasetOptions, dropped?: Set<number>): Promise<Layout> {
  const layout: Layout = { rows: 0, cuts: [] }
  for await (const chunk of readFile(file, { ...options, recognises: () => true }, createContext(), () => {})) {
    for (const { location } of chunk) {
      const [line, last] = [location.line!, layout.cuts.at(-1)]
      layout.rows++
      if (last?.[1] === Infinity) last[1] = line
      if (dropped?.has(line)) layout.cuts.push([line, Infinity])
    }
  }
  return layout
}

async function copy(
  { file, isGzip, rows, cuts }: Keeping['files'][number] & Layout,
  target: string,
  options: DatasetOptions,
): Promise<void> {
  await mkdir(dirname(target), { recursive: true })
  const path = await file.fetch(undefined)
  const handle = await open(path)
  try {
    // What only its owner could read stays so.
    const out = createWriteStream(target, { flags: 'wx', mode: ((await handle.stat()).mode & 0o666) | 0o600 })
    if (cuts.length === 0) return await pipeline(createReadStream(path), out)
    const { head, all } = await peek(
      readBytes(file, handle, () => {}),
      4,
    )
    const encoding = getBOMEncoding(Buffer.concat(head)) ?? standardName(options.encoding ?? 'utf-8')!
    const kept = cutLines(all, encoding, cuts)
    await (isGzip ? pipeline(kept, createGzip(), out) : pipeline(kept, out))
  } finally {
    await handle.close()
  }
  const written = await layoutOf(await describeFile(target, file.name), options)
  if (written.rows === rows - cuts.length) return
  throw new InputError(
    `Without its faulty rows this file reads as ${plural(written.rows, 'row')}, not ${figure(rows - cuts.length)}.`,
    {
      location: { file: file.name },
      fix: 'Its layout was guessed otherwise. State it with --format, --delimiter or --header-line.',
    },
  )
}

async function refuseChanged({ files, list }: Keeping): Promise<void> {
  const stamp = ({ name, size, version }: DataFile): string => JSON.stringify([name, size, version])
  const [before, now] = [files.map(({ file }) => file), await list()]
  if (before.map(stamp).join() === now.map(stamp).join()) return
  throw new InputError('The data changed while it was checked, so nothing was kept.', {
    fix: 'Run the command when the job that writes it has finished.',
  })
}

/** A signal ends the process at once, which would leave the draft behind. */
async function removedOnSignal(draft: string, work: () => Promise<void>): Promise<void> {
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP']
  const onSignal = (signal: string): void => {
    rmSync(draft, { recursive: true, force: true })
    process.kill(process.pid, signal)
  }
  for (const signal of signals) process.once(signal, onSignal)
  await work().finally(() => signals.forEach((signal) => process.off(signal, onSignal)))
}
