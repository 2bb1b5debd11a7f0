import '../matchers/setup.js'

export { describePretraining, type PretrainingOptions } from './pretraining.js'
