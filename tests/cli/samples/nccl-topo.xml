<system version="1">
  <cpu host_hash="0xfeedface" numaid="0" affinity="ffffffff" arch="x86_64" vendor="GenuineIntel" familyid="6" modelid="106">
    <pci busid="0000:01:00.0" class="0x060400" vendor="0x1000" device="0xc010" link_speed="16.0 GT/s PCIe" link_width="16">
      <pci busid="0000:03:00.0" class="0x030200" vendor="0x10de" device="0x20f1" link_speed="16.0 GT/s PCIe" link_width="16">
        <gpu dev="0" sm="80" rank="0" gdr="1">
        </gpu>
      </pci>
      <pci busid="0000:04:00.0" class="0x030200" vendor="0x10de" device="0x20f1" link_speed="16.0 GT/s PCIe" link_width="16">
        <gpu dev="1" sm="80" rank="1" gdr="1">
        </gpu>
      </pci>
    </pci>
    <pci busid="0000:05:00.0" class="0x030200" vendor="0x10de" device="0x20f1" link_speed="16.0 GT/s PCIe" link_width="16">
      <gpu dev="2" sm="80" rank="2" gdr="1">
      </gpu>
    </pci>
  </cpu>
</system>
