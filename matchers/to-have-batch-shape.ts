import { batchesOf } from '../src/batches/batches.js'
import { DTYPES } from '../src/batches/tensor.js'
import { checkShape, type BatchShape } from '../src/checks/batch/shape.js'
import { either, is, listOf, oneOf, wholeFrom } from '../src/core/options.js'
import { defineMatcher } from './adapter/define.js'

const size = either(wholeFrom(1), is.null)

export const toHaveBatchShape = defineMatcher<[], BatchShape>({
  name: 'toHaveBatchShape',
  subject: 'batches',
  parameters: {},
  options: { shape: listOf('an array of sizes, with null for any size', size), dtype: oneOf(...DTYPES) },
  check: ({ name, subject, options, context }) => checkShape(batchesOf(name, subject), options, context),
})
