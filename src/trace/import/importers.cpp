#include "trace/import/importer.h"

// Each line stands for an Importer that its own file defines.
// clang-format off
#define IGT_IMPORTERS(X) \
  X(kExportedPerfettoImporter) \
  X(kExportedCsvImporter) \
  X(kChromeImporter) \
  X(kExportedDatabaseImporter) \
  X(kNsysImporter) \
  X(kNvprofImporter)
// clang-format on

namespace igt {

#define IGT_DECLARE(name) extern const Importer name;
IGT_IMPORTERS(IGT_DECLARE)

const std::vector<const Importer*>& all_importers() {
#define IGT_ADDRESS(name) &(name),
  static const std::vector<const Importer*> importers{IGT_IMPORTERS(IGT_ADDRESS)};
  return importers;
}

}  // namespace igt
