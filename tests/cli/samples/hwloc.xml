<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
  <object type="Machine" os_index="0" complete_nodeset="0x00000001" gp_index="1">
    <info name="OSRelease" value="6.8.0-40-generic"/>
    <info name="HostName" value="model-host"/>
    <object type="Package" os_index="0" complete_nodeset="0x00000001" gp_index="2">
      <info name="CPUVendor" value="GenuineIntel"/>
      <object type="NUMANode" os_index="0" complete_nodeset="0x00000001" gp_index="3"/>
    </object>
    <object type="Bridge" gp_index="4" bridge_type="0-1" depth="0" bridge_pci="0000:[00-05]">
      <object type="Bridge" gp_index="5" bridge_type="1-1" depth="1" bridge_pci="0000:[01-04]" pci_busid="0000:00:02.0" pci_type="0604 [8086:347a] [0000:0000] 01">
        <object type="Bridge" gp_index="6" bridge_type="1-1" depth="2" bridge_pci="0000:[02-04]" pci_busid="0000:01:00.0" pci_type="0604 [1000:c010] [0000:0000] 01">
          <object type="Bridge" gp_index="7" bridge_type="1-1" depth="3" bridge_pci="0000:[03-03]" pci_busid="0000:02:08.0" pci_type="0604 [1000:c010] [0000:0000] 01">
            <object type="PCIDev" gp_index="8" pci_busid="0000:03:00.0" pci_type="0302 [10de:20f1] [10de:145f] 01">
              <object type="OSDev" gp_index="20" name="nvml0" subtype="NVML" osdev_type="1">
                <info name="GPUModel" value="NVIDIA A100-PCIE-40GB"/>
                <info name="NVIDIASerial" value="1234567890123"/>
              </object>
            </object>
          </object>
          <object type="Bridge" gp_index="9" bridge_type="1-1" depth="3" bridge_pci="0000:[04-04]" pci_busid="0000:02:10.0" pci_type="0604 [1000:c010] [0000:0000] 01">
            <object type="PCIDev" gp_index="10" pci_busid="0000:04:00.0" pci_type="0302 [10de:20f1] [10de:145f] 01">
              <object type="OSDev" gp_index="21" name="nvml1" subtype="NVML" osdev_type="1"/>
            </object>
          </object>
        </object>
      </object>
      <object type="Bridge" gp_index="11" bridge_type="1-1" depth="1" bridge_pci="0000:[05-05]" pci_busid="0000:00:03.0" pci_type="0604 [8086:347b] [0000:0000] 01">
        <object type="PCIDev" gp_index="12" pci_busid="0000:05:00.0" pci_type="0302 [10de:20f1] [10de:145f] 01">
          <object type="OSDev" gp_index="22" name="nvml2" subtype="NVML" osdev_type="1"/>
        </object>
      </object>
    </object>
  </object>
  <distances2 type="OSDev" nbobjs="3" kind="9" name="NVLinkBandwidth" indexing="gp">
    <indexes length="9">20 21 22 </indexes>
    <u64values length="36">1000000 0 0 0 1000000 0 0 0 1000000 </u64values>
  </distances2>
</topology>
