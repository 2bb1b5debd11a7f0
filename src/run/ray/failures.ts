import { InputError } from '../../core/errors.js'
import { VERSION } from '../../core/version.js'
import type { Interpreter } from '../../io/python/interpreter.js'
import { lastLines } from '../../io/python/process.js'
import type { Failure } from './protocol.js'

export interface Whereabouts {
  address: string
  interpreter: Interpreter
  /** The file whose result was due. */
  file: string
}

export function failed(
  { failure, detail, place }: { failure: Failure; detail: string; place?: string },
  { address, interpreter, file }: Whereabouts,
): InputError {
  const evidence = lastLines(detail)
  switch (failure) {
    case 'no-ray':
      return new InputError(`Ray cannot be imported by ${interpreter.description}.`, {
        evidence,
        fix: "Install the cluster's version of ray there, or give ray({ address, python: 'path/to/python' }).",
      })
    case 'no-cluster':
      return new InputError(`No Ray cluster could be joined at ${address}.`, {
        evidence,
        fix: `Give the address that ray start --head printed, and run the tests on a node of that cluster, with its token if it has one. ${interpreter.description} must have its versions of Ray and Python.`,
      })
    case 'no-cpu':
      return new InputError(
        `The Ray cluster at ${address} has had no CPU for ${detail} seconds, and a task needs one.`,
        {
          fix: 'Start a node with --num-cpus=1 or more; ray status lists them. If the cluster scales up from zero, keep one worker running.',
        },
      )
    case 'no-node':
      return new InputError(`There is no command ${detail} on ${place}.`, {
        fix: "Install Node on every node. If it is not on the PATH that Ray started with, give ray({ address, node: '/path/to/node' }).",
      })
    case 'no-package':
      return new InputError(`vitest-llm-data is not installed on ${place}: there is no ${detail}.`, {
        fix: `Every node needs version ${VERSION} at the same path as this machine: share the project's folder, or use one image.`,
      })
    case 'crashed':
      return new InputError(`Node failed on ${place}.`, {
        location: { file },
        evidence,
        fix: "Every node needs Node 20.19 or later, and this package's dependencies for its own platform.",
      })
    case 'lost':
      return new InputError('Ray gave up on this file.', {
        location: { file },
        evidence,
        fix: "If its process was killed each time, it probably ran out of memory: start Ray with a lower --num-cpus. Otherwise see Ray's logs.",
      })
  }
}

export function driverEnded(how: string, output: string, { address, interpreter, file }: Whereabouts): InputError {
  return new InputError(`Python ended (${how}) while it waited for the result of ${file} from Ray at ${address}.`, {
    evidence: lastLines(output),
    fix: `It ran under ${interpreter.description}. Check with ray status that the cluster is still up.`,
  })
}
