import { existsSync } from 'node:fs'
import { open, readdir, readFile, stat } from 'node:fs/promises'
import { dirname, join, posix, resolve } from 'node:path'
import { dependOn } from '../../core/dependencies.js'
import { InputError } from '../../core/errors.js'
import { listSome } from '../../core/quote.js'
import { refuseLfsPointer, refuseWebPage } from '../../io/detect.js'
import { formatHubAddress, isHubAddress, parseHubAddress, staysInside } from '../../io/hub/address.js'
import { Snapshot } from '../../io/hub/snapshot.js'
import { displayPath, unreadable } from '../../io/paths.js'
import { objectOf } from '../../tokenizers/files/folder.js'
import { Damage } from '../../tokenizers/files/protobuf.js'
import { externalFiles } from './external-data.js'

export interface ModelFiles {
  /** As messages show it. */
  name: string
  /** On disk, with its external data beside it. */
  file: string
  config: Record<string, unknown>
}

export function findModel(source: string, signal?: AbortSignal): Promise<ModelFiles> {
  return isHubAddress(source) ? onHub(source, signal) : onDisk(source)
}

const USUAL = ['model.onnx', 'onnx/model.onnx']

/** Never one of several: they differ in precision, and so in speed. */
function choose(folder: string, paths: string[]): string {
  const models = paths.filter((path) => /^(onnx\/)?[^/]+\.onnx$/.test(path)).sort()
  const chosen = USUAL.find((path) => models.includes(path)) ?? (models.length === 1 ? models[0] : undefined)
  if (chosen) return chosen
  const location = { file: folder }
  throw models.length > 0
    ? new InputError(`There are several models, and none is model.onnx: ${listSome(models)}.`, {
        location,
        fix: `Name one, as in ${folder}/${models[0]}.`,
      })
    : new InputError('There is no .onnx file here, nor in a folder named onnx.', {
        location,
        fix: 'Export the model, for example with `optimum-cli export onnx`, or name the file.',
      })
}

/** Beside the model, or above its `onnx` folder. */
function configPaths(model: string): string[] {
  const folder = posix.dirname(model)
  return [folder, ...(posix.basename(folder) === 'onnx' ? [posix.dirname(folder)] : [])].map((each) =>
    posix.join(each, 'config.json'),
  )
}

async function readConfig(path: string | undefined): Promise<Record<string, unknown>> {
  return path === undefined ? {} : objectOf({ name: displayPath(path), bytes: await readFile(path) })
}

async function onDisk(given: string): Promise<ModelFiles> {
  let file = resolve(given)
  dependOn(file)
  try {
    if ((await stat(file)).isDirectory()) {
      const inner = await readdir(join(file, 'onnx')).catch(() => [])
      file = join(file, choose(displayPath(file), [...(await readdir(file)), ...inner.map((name) => `onnx/${name}`)]))
    }
    dependOn(file)
    const handle = await open(file)
    const { buffer } = await handle.read(Buffer.alloc(100), 0, 100, 0).finally(() => handle.close())
    for (const refuse of [refuseLfsPointer, refuseWebPage]) refuse(displayPath(file), buffer.toString())
  } catch (error) {
    if (error instanceof InputError) throw error
    if (!/^\w[\w.-]*\/[\w.-]+$/.test(given) || given.endsWith('.onnx') || existsSync(dirname(file)))
      throw unreadable(displayPath(file), error)
    throw new InputError('There is no such file or folder.', {
      location: { file: given },
      fix: `For a model on the Hub, write hf://${given}.`,
    })
  }
  const config = configPaths(file.replaceAll('\\', '/')).find((path) => existsSync(path))
  return { name: displayPath(file), file, config: await readConfig(config) }
}

async function onHub(source: string, signal: AbortSignal | undefined): Promise<ModelFiles> {
  const address = parseHubAddress(source)
  const snapshot = new Snapshot(address)
  const nameOf = (path: string): string => formatHubAddress({ ...address, path })
  const missing = (path: string, fix: string): InputError =>
    new InputError('The Hub has no such file or folder.', { location: { file: nameOf(path) }, fix })
  const fetch = async (path: string, fix: string): Promise<string> =>
    (await snapshot.file(path, signal)) ?? Promise.reject(missing(path, fix))

  const checkName = 'Check the name, the revision and the path.'
  let path = address.path
  if (!path.endsWith('.onnx')) {
    const listing = await snapshot.list(path, signal)
    if (!listing) throw missing(path, checkName)
    const inside = listing.files.map((each) => each.path.slice(path === '' ? 0 : path.length + 1))
    path = posix.join(path, choose(nameOf(path), inside))
  }
  const name = nameOf(path)
  const file = await fetch(path, checkName)
  for (const data of await dataFiles(name, file)) {
    if (!staysInside(posix.normalize(data)))
      throw new InputError('The model keeps weights outside its own folder.', {
        location: { file: name },
        evidence: data,
        fix: 'Export it again.',
      })
    await fetch(posix.join(posix.dirname(path), data), `${name} keeps weights in it. Upload it beside the model.`)
  }
  let config: string | undefined
  for (const each of configPaths(path)) config ??= await snapshot.optionalFile(each)
  return { name, file, config: await readConfig(config) }
}

async function dataFiles(name: string, file: string): Promise<string[]> {
  try {
    return externalFiles(await readFile(file))
  } catch (error) {
    if (!(error instanceof Damage)) throw unreadable(name, error)
    throw new InputError(`This is not an ONNX model, or it is damaged: ${error.message}.`, {
      location: { file: name },
      fix: 'Export it again.',
    })
  }
}
