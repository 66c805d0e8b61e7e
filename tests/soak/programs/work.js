// Usage: node work.js ROUNDS. Prints a hash of what JIT code, the thread pool and a child made.
const crypto = require('crypto'), fs = require('fs'), util = require('util'), zlib = require('zlib');
const { execFileSync } = require('child_process');

async function round() {
  const rows = Array.from({ length: 2000 }, (_, i) => ({ i, text: (i * i).toString(36) }));
  const packed = await util.promisify(zlib.gzip)(JSON.stringify(rows));
  await fs.promises.writeFile('rows.gz', packed);
  const unpacked = execFileSync('gzip', ['-dc', 'rows.gz']);
  return crypto.createHash('sha256').update(unpacked).digest('hex');
}

(async () => {
  for (let left = Number(process.argv[2]); left-- && !fs.existsSync('stop');) {
    console.log(await round());
    await new Promise(resolve => setTimeout(resolve, 100));
  }
})();
