// Joins SQLite's writes to its write-ahead log.
#ifndef VARIATE_SERVER_STREAMS_GATHERING_VFS_H_
#define VARIATE_SERVER_STREAMS_GATHERING_VFS_H_

#include <sqlite3.h>

#include <string>

namespace variate::server {

// SQLite makes two system calls for each page that it logs, which in a sandbox cost more than the
// sync. This file system lies on top of the default one, and holds adjoining writes to a log back
// until anything else is asked of that file. So it suits only a connection that has its database to
// itself and syncs each commit. It must outlive the connection.
class GatheringVfs {
 public:
  GatheringVfs();
  GatheringVfs(const GatheringVfs&) = delete;
  GatheringVfs& operator=(const GatheringVfs&) = delete;
  ~GatheringVfs();

  const char* name() const { return name_.c_str(); }

 private:
  struct Layer : sqlite3_vfs {
    sqlite3_vfs* below;
  };

  std::string name_;
  Layer layer_;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_STREAMS_GATHERING_VFS_H_
