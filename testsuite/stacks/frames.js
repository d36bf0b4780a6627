// With "marks", prints its own stack wherever it calls getPriority(). With "work", keeps busy.
// A character beyond Latin-1, such as →, makes V8 keep this source in two bytes a character.
const fs = require('fs'), os = require('os'), vm = require('vm');
const { Worker, isMainThread } = require('worker_threads');
let sink = 0;

Error.stackTraceLimit = Infinity;
Error.prepareStackTrace = (error, calls) => calls.filter(call => call.getLineNumber() && !call.isAsync())
    .map(call => `${!call.isEval() && call.getFunctionName() || '<anonymous>'} ${call.getFileName() || '<anonymous>'}:${call.getLineNumber()}\n`)
    .join('');

function mark(round) {
    if (round % 4000 != 0)
        return round;
    return os.getPriority() + fs.writeSync(1, new Error().stack + '\n');
}

class Shape {
    constructor(round) {
        this.size = mark(round) + 1;
    }
}

// A change to this deoptimizes the frames that took it for a constant.
const settings = { step: 1 };

function área(round) {
    const shape = new Shape(round);
    return shape.size + settings.step;
}

function changeAndMark(round) {
    if (round == 80000)
        settings.step = 'two';
    try {
        return eval('mark(round)');
    } finally {
        sink++;
    }
}

function recurse(depth, round) {
    if (depth > 0)
        return recurse(depth - 1, round, 'surplus') + 1;
    const first = round % 4000 == 0 ? changeAndMark(round) : 0;
    return first + área(round);
}

function* generate(round) {
    yield mark(round);
}

function loop() {
    for (let round = 1; round <= 100000; round++)
        sink += recurse(round % 3, round).length | 0;
}

function marks() {
    loop();
    [0].forEach(round => generate(round).next());
    // Many locals, wide operands, other line ends, and more source than is counted in one go.
    const names = Array.from({ length: 300 }, (unused, index) => 'local' + index);
    const source = `(function wide(call) {\r\n${names.map(name => `let ${name} = call(1); /*${' '.repeat(99)}*/\r\n`).join('')}`
        + `call(0);\u2028return () => ${names.join('+')} })`;
    vm.runInThisContext(source, { filename: 'wide.js', lineOffset: 10 })(mark);
    // Functions that die, and leave their addresses to others.
    for (let index = 0; index < 20; index++) {
        vm.runInThisContext(`${'\n'.repeat(index)}(function brief${index}(call) { call(0) })`, `brief${index}.js`)(mark);
        globalThis.gc?.();
    }
    setTimeout(async function later() { await 0; mark(0); if (isMainThread) new Worker(__filename); });
}

function fibonacci(number) {
    return number < 2 ? number : fibonacci(number - 1) + fibonacci(number - 2);
}

function churn() {
    const lists = new Map();
    for (let index = 0; index < 1000; index++)
        lists.set(`key${index}`.replace(/y(\d)/, '$1'), { index, list: new Array(index % 20).fill(index) });
    sink += JSON.parse(JSON.stringify([...lists])).sort((left, right) => left[0] < right[0] ? -1 : 1).length;
}

function work() {
    for (;;) {
        sink += fibonacci(25);
        churn();
    }
}

if (!isMainThread)
    área(0);
else if (process.argv[2] == 'marks')
    marks();
else
    work();
