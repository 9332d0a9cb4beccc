-- Past changes and the trash. Taking something back is a proposal like any other.
local format = require('stet.ui.format')
local list = require('stet.ui.list')
local review = require('stet.review')
local sidecar = require('stet.sidecar')

local M = {}

local MAX_CHANGES = 200

---@param change_id? string By default, the latest change.
function M.undo(change_id)
  review.propose('undo', { change_id = change_id })
end

function M.list_changes()
  sidecar.ask('stet/history', { limit = MAX_CHANGES }, function(result)
    list.open({
      title = 'History',
      items = result.changes,
      empty = 'no changes yet',
      row = function(change)
        return {
          { format.age(change.time), 'StetDim' },
          { format.truncate(change.title, 60), not change.undoable and 'StetDim' or nil },
          { change.caller, 'StetDim' },
          { change.undone and 'undone' or change.undoable and '' or 'cannot be undone', 'StetWarning' },
        }
      end,
      actions = {
        {
          key = '<CR>',
          label = 'review its undo',
          run = function(change)
            M.undo(change.id)
          end,
        },
      },
    })
  end)
end

---@param entry { backup_path: string, path: string }
local function restore_elsewhere(entry)
  vim.ui.input({ prompt = 'Restore to: ', default = format.visible(entry.path) }, function(path)
    if path and path ~= '' then
      review.propose('restore_file', { backup_path = entry.backup_path, to = path })
    end
  end)
end

---@param entries table[]
local function show_trash(entries)
  list.open({
    title = 'Trash',
    items = entries,
    empty = 'the trash is empty',
    row = function(entry)
      return {
        { format.age(entry.deleted_at), 'StetDim' },
        { entry.path, 'StetPath' },
        { format.size(entry.size), 'StetDim' },
      }
    end,
    actions = {
      {
        key = '<CR>',
        label = 'restore',
        run = function(entry)
          review.propose('restore_file', { backup_path = entry.backup_path })
        end,
      },
      { key = 'r', label = 'restore to…', run = restore_elsewhere },
    },
  })
end

function M.list_trash()
  local entries = {}
  ---@param cursor? string
  local function fetch(cursor)
    sidecar.ask('stet/list_trash', { cursor = cursor }, function(result)
      vim.list_extend(entries, result.entries)
      if result.truncated and result.next_cursor then
        fetch(result.next_cursor)
        return
      end
      show_trash(entries)
    end)
  end
  fetch()
end

return M
