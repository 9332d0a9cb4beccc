-- Runs each scenario in a new editor of this same version: nvim --clean -l test/run.lua [part of a name]
package.path = 'lua/?.lua;lua/?/init.lua;test/?.lua;' .. package.path
local World = require('world')

local only, passed, failed = arg[1] or '', 0, 0

local function say(text)
  io.write(text, '\n')
  io.flush()
end

local function scenario(name, body)
  if not name:find(only, 1, true) then
    return
  end
  local world = World.new()
  local ok, err = xpcall(function()
    body(world)
    local messages = world.channel and world:messages() or ''
    assert(
      not messages:find('%f[%w][EW]%d+:') and not messages:find('traceback'),
      'the editor showed an error'
    )
  end, debug.traceback)
  if not ok then
    local _, evidence = pcall(function()
      return world:screen():gsub('\n~%f[\n]', '') .. '\n' .. world:messages()
    end)
    err = ('%s\n%s'):format(err, evidence)
  end
  local stopped, stop_error = pcall(world.stop, world)
  if ok and stopped then
    passed = passed + 1
  else
    failed = failed + 1
    say(('FAIL in Neovim %s: %s\n%s\n'):format(vim.version(), name, err or stop_error))
  end
end

local started = vim.uv.hrtime()
for _, file in ipairs(vim.fn.glob('test/scenarios/*.lua', false, true)) do
  dofile(file)(scenario)
end
local seconds = (vim.uv.hrtime() - started) / 1e9
say(('Neovim %s: %d passed, %d failed in %.0f s'):format(vim.version(), passed, failed, seconds))
os.exit((failed > 0 or passed == 0) and 1 or 0)
